"""PyTorch's tensors as arguments. tests/torch/ runs these in the Python that has PyTorch."""

import pytest

import ascjit

torch = pytest.importorskip("torch")


def test_tensors_are_used_in_place(add):
    x, y = torch.randn(2, 8, 2048, generator=torch.manual_seed(0)).half()
    z = torch.zeros(9, 2048, dtype=torch.float16)
    add[8](x, torch.nn.Parameter(y), z[1:])
    assert torch.equal(z[1:], x + y)
    assert not z[0].any()


def test_bf16_tensors_keep_their_type(widen, kernels):
    x, out = torch.linspace(-3, 3, 16).bfloat16(), torch.zeros(16)
    widen[1](x, out)
    assert torch.equal(out, x.float())
    kernels.kernel("store<bfloat16_t>")[1](x, torch.tensor(0.1))
    assert x[0] == torch.tensor(0.1).bfloat16()


def test_an_operator_returns_tensors_for_tensors(scale_add, bf16_scale_add):
    x = torch.arange(16.0).reshape(2, 8)
    assert torch.equal(scale_add(x, x, alpha=2), 3 * x)
    z = bf16_scale_add(x.bfloat16())
    assert z.dtype == torch.bfloat16
    assert torch.equal(z, x.bfloat16())


@pytest.mark.parametrize(
    ("out", "words"),
    [
        (torch.zeros(16, dtype=torch.float64), "needs elements of f32, but is given f64"),
        (torch.zeros(4, 4).T, "not contiguous"),
        (torch.zeros(16, dtype=torch.float8_e5m2), "float8"),
        (torch.zeros(16, device="meta"), "DLPack"),
        (torch.zeros(16).to_sparse(), "DLPack"),
    ],
)
def test_a_wrong_tensor_is_refused_by_name(widen, out, words):
    with pytest.raises(ascjit.ArgumentError, match=f"'out' .*{words}"):
        widen[1](torch.zeros(16).bfloat16(), out)


def test_a_subclass_may_export_other_elements(widen):
    other = torch.zeros(16)

    class Redirecting(torch.Tensor):
        def __dlpack__(self, **options):
            return other.__dlpack__(**options)

    widen[1](torch.ones(16).bfloat16(), torch.zeros(16).as_subclass(Redirecting))
    assert other.all()


def test_a_bound_call_keeps_its_tensors(widen):
    out = torch.zeros(16)
    call = widen[1].bind(torch.full((16,), 3.0).bfloat16(), out)
    others = [torch.zeros(16).bfloat16() for _ in range(100)]
    call()
    assert (out == 3).all() and not any(tensor.any() for tensor in others)
