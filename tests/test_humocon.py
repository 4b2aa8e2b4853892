"""HuMoCon's networks, against Table 6 and against plainer ways to compute the same."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from torch import nn

from vmg.humocon.answer import choose
from vmg.humocon.autoencoder import Autoencoder
from vmg.humocon.codebook import Codebook
from vmg.humocon.defaults import PRESETS, WINDOW, Objective, Shape
from vmg.humocon.encoders import Encoders
from vmg.humocon.grounding import neighbours
from vmg.humocon.hyper import HyperNetwork
from vmg.humocon.motion import MotionDecoder
from vmg.humocon.packing import packed
from vmg.humocon.timeline import _steady, spans
from vmg.humocon.video import Trunk, VideoDecoder, to_patches, to_pictures

SMALL = PRESETS["small"].shape


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def linears(*modules):
    return [(m.in_features, m.out_features) for module in modules for m in module if isinstance(m, nn.Linear)]


def layers(stack):
    return len(stack), stack[0].self_attn.embed_dim, stack[0].self_attn.num_heads


def batch(shape, size=2):
    return {
        "motion": torch.randn(size + 1, WINDOW + 1, 263),
        "pictures": torch.randint(256, (size, 8, shape.height, shape.width, 6), dtype=torch.uint8),
        "flow": torch.randn(size, 8, shape.height, shape.width, 2),
        "moments": torch.arange(8 * size).view(size, 8),
    }


def test_the_full_size_model_is_table_6_and_runs():
    with torch.device("meta"):
        model = Autoencoder(Shape(), True, Objective())
        losses = model(batch(Shape(), 1))
    assert len(losses) == 7 and all(loss.shape == () for loss in losses.values())
    motion, video = model.encoders.motion, model.encoders.video
    assert linears(motion.entry, motion.exit) == [(263, 256), (256, 512), (512, 256), (256, 128)]
    assert motion.book.codes.shape == (512, 128) and video.book.codes.shape == (512, 768)
    for decoder, inputs in ((model.motion.decoder, 128), (model.motion.velocity_decoder, 391)):
        assert layers(decoder.layers) == layers(motion.layers) == (4, 512, 8)
        assert linears(decoder.entry) == [(inputs, 256), (256, 512)]
        assert linears(decoder.exit) == [(512, 256), (256, 512), (512, 256), (256, 263)]
    for trunk, channels in ((video.trunk, 3), (model.video.velocity_trunk, 771)):
        assert trunk.entry.weight.shape == (768, channels, 16, 16) and trunk.positions.weight.shape == (256, 768)
        assert (layers(trunk.layers), layers(trunk.across)) == ((12, 768, 12), (1, 768, 12))
    decoder = model.video.decoder
    assert linears([decoder.entry, decoder.exit]) == [(768, 384), (384, 1536)]
    assert layers(decoder.layers) == layers(model.video.velocity_decoder.layers) == (10, 384, 16)
    assert linears([model.motion_projection, model.video_projection]) == [(128, 256), (768, 256)]


@pytest.mark.parametrize("without", ["", "discriminative", "actionable", "alignment"])
def test_an_ablation_drops_its_loss_and_leaves_nothing_untrained(without):
    model = Autoencoder(SMALL, True, Objective(**({without: 0.0} if without else {})))
    losses = model(batch(SMALL))
    kinds = {name.split()[-1] for name in losses}
    assert kinds == {"reconstruction", "discriminative", "actionable", "alignment"} - {without}
    for name in () if without else losses:
        encoder = model.encoders.video.trunk.entry if "video" in name else model.encoders.motion.entry[0]
        assert torch.autograd.grad(losses[name], encoder.weight, retain_graph=True)[0].abs().sum() > 0
    sum(losses.values()).backward()
    assert [name for name, parameter in model.named_parameters() if parameter.grad is None] == []


def test_decoders_see_a_quarter_of_the_codes():
    model, seen = Autoencoder(SMALL, True, Objective()), []
    for branch in (model.motion, model.video):
        branch.decoder.register_forward_pre_hook(lambda _, given: seen.append(given[0].any(-1).flatten(1).float()))
    model(batch(SMALL))
    assert [share for each in seen for share in each.mean(1).tolist()] == [0.25] * 5


def test_decoders_do_not_see_the_future():
    for decoder, codes in (
        (MotionDecoder(SMALL, 32), torch.randn(1, 8, 32)),
        (
            VideoDecoder(SMALL, 6),
            torch.randn(1, 8, 20, 64),
        ),
    ):
        changed = torch.cat([codes[:, :5], -codes[:, 5:]], 1)
        assert ((decoder(codes) - decoder(changed)).flatten(2).abs().amax(2)[0] > 1e-5).tolist() == [0] * 5 + [1] * 3


def test_the_velocity_trunk_equals_a_convolution_over_all_its_channels():
    trunk, pictures, codes = Trunk(SMALL, 67), torch.randn(1, 2, 3, 64, 80), torch.randn(1, 2, 20, 64)
    seen = []
    trunk.layers.register_forward_pre_hook(lambda _, given: seen.append(given[0]))
    nn.init.zeros_(trunk.positions.weight)
    trunk(pictures, codes)
    spread = to_pictures(codes.repeat_interleave(256, -1), SMALL)
    expected = trunk.entry(torch.cat([pictures, spread], 2)[0]).flatten(2).mT
    torch.testing.assert_close(seen[0], expected, atol=1e-4, rtol=1e-4)
    assert torch.equal(to_pictures(to_patches(pictures, SMALL), SMALL), pictures)


def test_the_trunk_computes_what_vit_does(tmp_path):
    from transformers import ViTConfig, ViTForImageClassification

    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 256}
    vit = ViTForImageClassification(ViTConfig(**sizes, image_size=256, initializer_range=0.2)).eval()
    vit.save_pretrained(tmp_path)
    trunk, picture, seen = Trunk(SMALL, 3), torch.randn(1, 3, 256, 256), []
    trunk.start_from(tmp_path / "model.safetensors")
    trunk.norm.register_forward_hook(lambda *given: seen.append(given[-1]))
    trunk(picture[None])
    vit.vit.embeddings.register_forward_hook(lambda *given: given[-1][:, 1:])  # ours has no class token
    torch.testing.assert_close(seen[0], vit.vit(picture).last_hidden_state, atol=1e-3, rtol=1e-3)


def test_codes_follow_the_data_and_dead_ones_revive():
    book, centres = Codebook(16, 8), torch.randn(16, 8)
    for data in (centres[:2], centres):
        for _ in range(150):
            features = data[torch.randint(len(data), (256,))] + 0.05 * torch.randn(256, 8)
            codes, numbers = book(features)
        assert len(numbers.unique()) >= 14 and torch.cosine_similarity(codes, features).mean() > 0.9
    before = book.eval().codes.clone()
    book(-features)
    assert torch.equal(book.codes, before) and not list(book.parameters())


def test_the_hyper_networks_gradient_raises_the_score():
    hyper, states, codes = HyperNetwork(10, 16, 8).eval(), torch.randn(20, 10), torch.randn(20, 16)
    with torch.no_grad():
        moved = states + 0.002 * hyper.gradient(states, codes)
        assert (hyper(moved[:, None], codes) > hyper(states[:, None], codes)).all()


@pytest.mark.parametrize("frames", [1, 30, 64, 65, 500])
def test_motion_of_any_length_gets_a_concept_for_each_frame(frames):
    encoders = Encoders(replace(SMALL, codes=512), False)
    encoders.motion.detail = lambda states: states
    encoders.motion.exit.forward = lambda detail: detail[..., 0]
    encoders.motion.book.forward = lambda features: (None, (features * 100).round())
    numbers, detail = encoders.motion_concepts(np.arange(frames)[:, None].repeat(263, 1) / 100)
    assert numbers.tolist() == list(range(frames)) and len(detail) == frames


def test_a_caption_is_grounded_with_those_before_and_after_it():
    spans = np.array([(4, 6), (0, 2), (0, np.inf), (1.8, 4)])  # the third is of the whole clip
    found = neighbours(spans, np.array([1.0, 3.0, 5.0, 7.0]))
    during, before, after = ([row.nonzero()[0].tolist() for row in part] for part in found)
    assert (during, before, after) == ([[1], [3], [0], [2]], [[], [1], [3], []], [[3], [0], [], []])


def test_packed_questions_share_their_beginnings_and_see_nothing_else():
    exchanges = [([5, 6, 7], [8, 2]), ([5, 6, 9], [3, 4, 2]), ([5, 6, 7], [1, 2])]
    found = packed([2, 1], [exchanges, exchanges[:1]])
    assert found["tokens"].shape == (2, 10)
    histories = [(found["tokens"][r][found["sees"][r, p]].tolist(), t) for r, p, t in found["targets"].tolist()]
    alone = [([0, 0, *prompt, *answer[:i]], t) for prompt, answer in exchanges for i, t in enumerate(answer)]
    assert histories == [*alone, ([0, 5, 6, 7], 8), ([0, 5, 6, 7, 8], 2)]


def test_the_choice_of_modality_follows_section_9_3():
    every = ["motion", "video", "both"]
    choices = [choose(every, *clip) for clip in [(60, True), (4, False), (4, True), (60, False)]]
    assert choices == ["motion", "video", "both", "both"]
    assert choose(["video"], 60, True) == "video" and choose(["motion"], 4, False) == "motion"


def test_flickering_codes_become_steady_stretches():
    book = np.eye(4) * 2
    numbers = np.r_[[0] * 50, [1] * 40, [0] * 60]
    numbers[5::9] = 3
    assert [(span.code, span.start, span.end) for span in spans(numbers, book, 2, 1.0)] == [
        (0, 0, 2.5),
        (1, 2.5, 4.5),
        (0, 4.5, 7.5),
    ]
    assert len(spans(numbers[:3], book, 8, 5.0)) == 1


def test_steady_stretches_are_the_best_possible():
    for fits in np.random.default_rng(0).normal(size=(5, 10, 2)):
        allowed = [
            owner
            for owner in product(range(2), repeat=10)
            if np.diff([0, *np.flatnonzero(np.diff(owner)) + 1, 10]).min() >= 3
        ]
        assert tuple(_steady(fits, 3)) == max(allowed, key=lambda owner: fits[range(10), owner].sum())
