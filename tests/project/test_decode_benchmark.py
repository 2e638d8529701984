"""The decode benchmark computes a transformer, whichever way its kernels are launched."""

import pytest

from benchmarks import decode


def torch_logits(model, tokens):
    import torch
    from torch.nn import functional as F

    w = {name: torch.from_numpy(array).double() for name, array in model.weights().items()}

    def norm(x, gain):
        return F.rms_norm(x, (model.width,), gain, decode.EPSILON)

    x = w["words"][torch.from_numpy(tokens).long()] + w["places"][: len(tokens)]
    for layer in range(model.layers):
        h = norm(x, w["attention_gain"][layer])
        heads = (F.linear(h, w[name][layer]).unflatten(1, (model.heads, -1)) for name in "qkv")
        q, k, v = (each.transpose(0, 1) for each in heads)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + F.linear(mixed.transpose(0, 1).flatten(1), w["o"][layer])
        h = norm(x, w["mlp_gain"][layer])
        gated = F.silu(F.linear(h, w["gate"][layer])) * F.linear(h, w["up"][layer])
        x = x + F.linear(gated, w["down"][layer])
    return F.linear(norm(x, w["final_gain"]), w["logits"]).numpy()


@pytest.mark.parametrize("way", decode.Ox.WAYS)
def test_two_sequences_in_a_row_match_numpy(way):
    model = decode.Model(layers=2, heads=2, hidden=64, vocabulary=272, context=3)
    decoder = decode.Decoder(model, decode.Ox(), way)
    for _ in range(2):  # the second finds the first in its cache, and must not attend to it
        decode.check(model, decoder, decode.numpy_logits)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("launcher", "way"), [(each, way) for each in (decode.Ox, decode.Peer) for way in each.WAYS]
)
def test_the_measured_model_matches_pytorch(launcher, way):
    pytest.importorskip("torch")
    model = decode.Model()
    decode.check(model, decode.Decoder(model, launcher(), way), torch_logits)
