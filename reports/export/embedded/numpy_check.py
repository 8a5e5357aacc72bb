def check(*outputs, call=0):
    """Raises an error unless each element lies in one of its accepted ranges."""
    order = lambda v: (v, np.copysign(1, v))  # -0.0 is below 0.0
    for (name, (shape, accepted)), output in zip(calls[call]["accepted"].items(), outputs, strict=True):
        if list(np.shape(output)) != shape:
            raise AssertionError(f"{name} has the shape {list(np.shape(output))}, not {shape}")
        for i, (ranges, y) in enumerate(zip(accepted, np.ravel(output).tolist(), strict=True)):
            if not any(y != y if lo != lo else order(lo) <= order(y) <= order(hi) for lo, hi in ranges):
                raise AssertionError(f"element {i} of {name} is {y}, outside {ranges}")
