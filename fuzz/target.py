"""What a fuzzer needs to know of a reader, and a mutator that works on words, where libFuzzer's works on bytes."""

import re
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

ODD_WORDS = (
    *(
        "0",
        "1",
        "2",
        "-1",
        "-0",
        "0.5",
        "0,5",
        "−1",
        "1e-3",
        "1e308",
        "1e-320",
        "1e999",
        "1e-999",
        "nan",
        "inf",
        "-inf",
    ),
    *("1_0", "0x10", "١", "²", "½", "9" * 20, "9" * 400, "2147483648", "", " ", "\n", "\r", "\t", "\0", "\u00a0"),
    *("\ufeff", "\u2028", "é", "😀", "<b>", "%", "$", "\\", '"', "'", ",", ";", ":", "=", "(", ")", "[", "]", "{", "}"),
)
_PIECE = re.compile(r"-?\d[\d.]*|\w+|.", re.DOTALL)


class Target(NamedTuple):
    example: Callable[[Random], str]  # an input that is valid, or nearly
    check: Callable[[bytes], bool]  # whether the input is accepted; it raises only for a fault of the reader's
    words: Sequence[str] = ()

    def mutated(self, data: bytes, random: Random) -> bytes:
        pieces = _PIECE.findall(text_of(data)) or [""]
        at, other = random.randrange(len(pieces)), random.randrange(len(pieces))
        word = random.choice(random.choice([ODD_WORDS, self.words or ODD_WORDS, pieces]))
        numbers = [index for index, piece in enumerate(pieces) if piece[-1:].isdigit()]
        match random.randrange(6):
            case 0:
                pieces.insert(at, word)
            case 1:
                del pieces[at : at + random.choice([1, 2, 5, len(pieces)])]
            case 2:
                pieces[at:at] = pieces[other : other + random.randint(1, 8)] * random.choice([1, 1, 2, 40])
            case 3:
                pieces[at] = word
            case _:
                pieces[random.choice(numbers or [at])] = word
        return "".join(pieces).encode()

    def fresh(self, random: Random) -> bytes:
        data = self.example(random).encode()
        for _ in range(random.choice([0, 1, 1, 2, 4])):
            data = self.mutated(data, random)
        return data

    def sample(self, count: int, seed: int = 0) -> Iterator[bytes]:
        random = Random(seed)
        return (self.fresh(random) for _ in range(count))


def text_of(data: bytes) -> str:
    return data.decode(errors="replace")
