"""The menu that shares and exports what the live panel shows."""


def toolbar() -> None:
    """Add the Share menu to the navigation bar. Call it once, anywhere, on a page that has a live panel.

    It takes no room on the page. It asks the panel for its view and settings, so it is right after a drag too, and
    it exports nothing that the panel conceals.
    """
