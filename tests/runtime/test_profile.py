import json

import kcc


def test_it_counts_each_kernel_and_adjoint(m, device, array, zeros, tmp_path):
    x, y = array([[1.0] * 100], requires_grad=True), zeros((1, 100))
    m.product(x, x, y)
    with kcc.profile() as outer:
        with kcc.profile() as inner, kcc.Tape() as tape:
            for _ in range(3):
                m.product(x, x, y)
        tape.backward(grads={y: 1})
        with kcc.capture(device):
            m.product(x, x, y)
    m.product(x, x, y)

    (row,) = inner.rows
    assert (row.name, row.device, row.launches, row.bytes) == ("product", device.name, 3, 3 * 1200)
    assert row.bandwidth == row.bytes / row.seconds
    assert {row.name: row.launches for row in outer.rows} == {"product": 3, "product (adjoint)": 3}
    assert x.grad.numpy().tolist() == [[2] * 100]
    assert [line.split()[0] for line in str(outer).splitlines()] == ["Kernel", "product", "product"]

    outer.export_chrome_trace(tmp_path / "trace.json")
    events = [each for each in json.loads((tmp_path / "trace.json").read_text())["traceEvents"] if each["ph"] == "X"]
    assert [each["name"] for each in events] == ["product"] * 3 + ["product (adjoint)"] * 3
    assert [each["ts"] for each in events] == sorted(each["ts"] for each in events)
