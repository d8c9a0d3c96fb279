from hypothesis import strategies as st

any_setting = st.fixed_dictionaries({
    "delta": st.floats(1e-3, 1),
    "rho": st.floats(1e-4, 1),
    "snr_db": st.floats(-30, 120),
    "kappa": st.none() | st.floats(1, 1e6),
})  # fmt: skip
