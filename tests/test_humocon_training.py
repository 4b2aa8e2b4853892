"""HuMoCon's stages from files to answers, with a tiny language model, and as workflows on the real host."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from footage import cut
from host import workflow
from test_bvh import human
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from vmg.ask.clip import open_clip
from vmg.cli import main
from vmg.errors import UserError
from vmg.humocon.answer import HuMoCon
from vmg.humocon.defaults import PRESETS, Language, Objective
from vmg.humocon.encoders import Encoders
from vmg.humocon.fit import train_encoders, train_language
from vmg.humocon.folders import Recording, recordings
from vmg.humocon.language import Wording, language_folder
from vmg.humocon.network import Network, Seen
from vmg.humocon.packing import packed
from vmg.humocon.pieces import read_pieces
from vmg.humocon.pretraining import PretrainingTask
from vmg.humocon.store import KIND, Stored
from vmg.humocon.texts import read_texts
from vmg.humocon.tuning import Lesson, TuningTask
from vmg.training import checkpoint
from vmg.training.settings import Settings

WORDS = "<unk> <end> <user> <model> What is it ? still dancing moving"
QUICK = Settings(2, 2, 1e-3, validation=0, cpu=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With a language model of random weights, called tiny."""
    folder = tmp_path_factory.mktemp("humocon")
    words = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS.split())}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="<end>", unk_token="<unk>", additional_special_tokens=["<user>", "<model>"]
    )
    tokenizer.chat_template = "<user>{{ messages[0]['content'] }}<model>"
    tokenizer.save_pretrained(folder / "tiny")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    LlamaForCausalLM(LlamaConfig(vocab_size=11, initializer_range=0.2, **sizes)).save_pretrained(folder / "tiny")
    return folder


@pytest.fixture(scope="module")
def clips(folder, dancer):
    clips = folder / "my clips"
    clips.mkdir()
    cut(dancer, clips / "dance.mkv", range(200, 260))
    (clips / "pose.bvh").write_text(human(frames=100))
    captions = {"dance.mkv": "dancing", "pose.bvh": "still"}
    for name, caption in captions.items():
        (clips / name).with_suffix(".txt").write_text(caption)
    rows = [{"clip": name, "question": "What is it?", "answer": answer} for name, answer in captions.items()]
    (clips / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return clips


def train(stage, output, data, *options):
    return main(["train", f"humocon-{stage}", "-o", *map(str, [output, "--data", data, "--validation", 0, *options])])


@pytest.fixture(scope="module")
def encoders(folder, clips):
    file = folder / "encoders.safetensors"
    assert train("encoders", file, clips, "--preset", "small", "--steps", 3, "--batch-size", 2, "--cpu") == 0
    return file


@pytest.fixture(scope="module")
def trained(folder, clips, encoders):
    translation, file = folder / "translation.safetensors", folder / "model.safetensors"
    assert train("translation", translation, clips, "--start", encoders, "--model", "tiny", "--steps", 2) == 0
    options = ["--start", translation, "--steps", 30, "--batch-size", 4, "--learning-rate", 0.02]
    assert train("instruction", file, clips / "questions.jsonl", *options) == 0
    return file


def test_the_trained_model_tells_clips_apart_from_each_modality(trained, clips):
    model, dance, pose = HuMoCon(trained), open_clip(clips / "dance.mkv"), open_clip(clips / "pose.bvh")
    assert model.answer(model.encode(pose), "What is it?") == "still"
    for modality in ("motion", "video", "both"):
        seen = model.encode(dance, modality)
        assert (seen.modality, model.answer(seen, "What is it?")) == (modality, "dancing")
    assert model.encode(dance).modality == "both"
    assert HuMoCon(trained).encode(open_clip(clips / "dance.mkv")) is model.encode(dance)
    with pytest.raises(UserError, match="a motion file has no video"):
        model.encode(pose, "video")


def test_a_preset_fills_in_only_what_was_not_typed(encoders):
    described = Stored.read(encoders).description
    assert (described["samples_per_step"], described["learning_rate"]) == (2, 3e-3)


def test_a_whole_model_trains_translation_alone_and_then_lora_alone(folder, clips, encoders, monkeypatch):
    monkeypatch.setitem(PRESETS, "small", replace(PRESETS["small"], language=Language("tiny", translation=16)))
    stored, changed = [Stored.read(encoders)], []
    for stage in ("translation", "translation", "instruction", "format"):
        file = folder / f"whole-{len(stored)}.safetensors"
        train_language(file, stored[-1], stage, [clips], QUICK, print)
        stored.append(Stored.read(file))
        old, new = (each.tensors for each in stored[-2:])
        changed.append({name.split(".")[0] for name in new if name not in old or not torch.equal(old[name], new[name])})
    assert changed == [{"translations"}, {"translations"}, {"speaker"}, {"speaker"}]
    assert {min(tensor.shape) for name, tensor in new.items() if name.startswith("speaker")} == {8}
    model = HuMoCon(file)
    assert set(model.answer(model.encode(open_clip(clips / "pose.bvh")), "What?").split()) <= set(WORDS.split())


def test_the_packed_loss_is_the_language_models_own(folder):
    language = Language("tiny", translation=16)
    network = Network(Encoders(PRESETS["small"].shape, False), language, folder / "tiny", [], lora=True)
    wording, seen = Wording(folder / "tiny", language), Seen(torch.arange(30), None, 1.5)
    assert wording.opening == [2] and wording.prompt("What") == [4, 3] and 1 not in wording.prompt("What <end>")
    exchanges = [(wording.prompt(q), wording.answer(a)) for q, a in [("What is it", "still"), ("What ?", "moving")]]
    task = TuningTask(network, wording.opening, [Lesson(seen, exchanges)], {"preset": "paper"})
    alone = []
    for prompt, answer in exchanges:
        inputs = torch.cat([network.prefix(wording.opening, seen), network.embedded(prompt + answer)])
        labels = torch.tensor([[-100] * (len(inputs) - len(answer)) + answer])
        alone.append(network.speaker(inputs_embeds=inputs[None], labels=labels).loss)
    loss = task.losses(task.batch(task.examples, 1, np.random.default_rng(0)))["answer"]
    torch.testing.assert_close(loss, sum(alone) / 2)


@pytest.mark.parametrize("layers", [0, 1])
@pytest.mark.parametrize("family", ["llama", "gpt2", "qwen2"])
def test_packing_changes_no_logits_in_a_whole_or_cut_model_of_any_family(tmp_path, family, layers):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 2}
    config = AutoConfig.for_model(family, vocab_size=11, intermediate_size=64, initializer_range=0.2, **sizes)
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    language = Language(layers=layers, translation=16)
    network = Network(Encoders(PRESETS["small"].shape, False), language, tmp_path, range(11), lora=True).eval()
    if layers:
        torch.nn.init.normal_(network.head.words)

    def logits(*exchanges):
        batch = packed([2], [exchanges])
        return network.logits(network.embedded(batch["tokens"]), batch["sees"], *batch["targets"].T[:2])

    exchanges = [([4, 5, 6, 7], [8, 1]), ([4, 5, 3], [9, 10, 1])]
    torch.testing.assert_close(logits(*exchanges), torch.cat([logits(each) for each in exchanges]), atol=1e-3, rtol=0)


def test_a_cancelled_stage_resumes_to_the_same_weights(folder, clips, trained):
    def cancel(stage, done, total):
        if (stage, done) == ("Training", 1):
            raise KeyboardInterrupt

    straight, resumed = folder / "straight.safetensors", folder / "resumed.safetensors"
    rest = Stored.read(trained), "format", [clips], QUICK, print
    train_language(straight, *rest)
    with pytest.raises(KeyboardInterrupt):
        train_language(resumed, *rest, cancel)
    assert not resumed.exists()
    train_language(resumed, *rest)
    torch.testing.assert_close(Stored.read(resumed).tensors, Stored.read(straight).tensors)


def test_wrong_checkpoints_are_explained(folder, clips, encoders, trained, capsys):
    with pytest.raises(UserError, match="holds only HuMoCon's encoders"):
        HuMoCon(encoders)
    with pytest.raises(UserError, match="has not learnt to speak yet"):
        HuMoCon(folder / "translation.safetensors")
    assert train("translation", encoders, clips, "--start", encoders) == 1
    assert "would be lost" in capsys.readouterr().err
    stored, odd = Stored.read(trained), folder / "odd.safetensors"
    checkpoint.write(odd, KIND, stored.tensors, stored.description | {"version": 99})
    with pytest.raises(UserError, match="version 99"):
        HuMoCon(odd)
    checkpoint.write(odd, KIND, {n: t for n, t in stored.tensors.items() if "lora_B" not in n}, stored.description)
    with pytest.raises(UserError, match="is incomplete"):
        HuMoCon(odd)
    for name in (str(folder / "tiny"), "../tiny"):
        with pytest.raises(UserError, match="There is no language model called"):
            language_folder(name, clips / "model.safetensors")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def answers(*sources):
    notes = []
    return {clip: {answer for _, answer in said} for clip, said in read_texts(sources, notes.append).items()}, notes


def test_a_humanml3d_folder_gives_its_training_part_with_timed_captions(tmp_path):
    captions = "\ufeffa man walks.#a/DET man/NOUN#0.0#0.0\r\nhe waves#he/PRON#1.5#3.0\r\n\r\nhe moves#he/PRON#nan#nan"
    files = {f"new_joint_vecs/{name}.npy": "" for name in ("1", "2", "held")}
    write(tmp_path, files | {"videos/1.mp4": "", "Mean.npy": "", "texts/1.txt": captions, "train.txt": "1\r\n2\r\n"})
    write(tmp_path, {"texts/held.txt": "never"})
    pair = Recording(tmp_path / "new_joint_vecs/1.npy", tmp_path / "videos/1.mp4")
    assert recordings(tmp_path) == [pair, Recording(tmp_path / "new_joint_vecs/2.npy", None)]
    found, notes = answers(tmp_path)
    assert found == {pair: {"a man walks.", "he moves"}, replace(pair, start=1.5, end=3.0): {"he waves"}}
    assert "1 clip(s) without a caption" in notes[0]


def test_babel_qa_gives_only_its_training_questions(tmp_path):
    rows = {name: {"question_id": name, "babel_id": "7", "question": "What?", "answer": name} for name in ("a", "b")}
    write(tmp_path, {"questions.json": rows, "motion_sequences/7/joints.npy": ""})
    with pytest.raises(UserError, match="split_question_ids"):
        answers(tmp_path / "questions.json")
    write(tmp_path, {"split_question_ids.json": {"train": ["a"], "test": ["b"]}})
    assert list(answers(tmp_path / "questions.json")[0].values()) == [{"a"}]


def test_activitynet_qa_and_vatex_go_on_without_the_videos_that_are_gone(tmp_path):
    asked = [{"video_name": name, "question": "what", "question_id": f"v_{name}_0"} for name in ("x", "gone")]
    said = [{"answer": "yes", "type": 3, "question_id": row["question_id"]} for row in asked]
    vatex = [{"videoID": name, "enCap": ["one", "two"]} for name in ("v_x", "gone")]
    write(tmp_path, {"train_q.json": asked, "train_a.json": said, "vatex.json": vatex, "videos/v_x.mp4": ""})
    found, notes = answers(tmp_path / "train_q.json", tmp_path / "vatex.json")
    assert found == {Recording(None, tmp_path / "videos/v_x.mp4"): {"yes", "one", "two"}}
    assert "1 question(s)" in notes[0]


def test_an_unreadable_clip_is_left_out_and_motion_alone_trains(clips, tmp_path):
    np.save(tmp_path / "pose.npy", open_clip(clips / "pose.bvh").features())
    (tmp_path / "broken.npy").write_text("no")
    notes, output = [], tmp_path / "out.safetensors"
    result, findings = train_encoders(output, [tmp_path], "small", Objective(), QUICK, notes.append)
    assert "broken.npy" in notes[0] and list(findings.used) == ["motion"] and len(result.history[-1].training) == 3
    assert Stored.read(output).encoders().video is None


def test_key_frames_are_taken_in_the_middle_of_their_motion(clips):
    (piece,) = read_pieces(recordings(clips / "dance.mkv"), print)
    batch = PretrainingTask([piece], "small", Objective()).windows([(piece, 0)])
    expected = piece.footage.frames((piece.frames.start + 4 + 8 * np.arange(4)) / 20, (80, 64))
    assert np.array_equal(batch["pictures"][0, :4, ..., :3], expected)
    assert np.array_equal(batch["motion"][0, 0], piece.footage.features()[piece.frames.start])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("precision", ["no", "fp16", "bf16"])
def test_every_stage_trains_and_answers_on_a_gpu(folder, clips, precision, monkeypatch):
    monkeypatch.setitem(PRESETS, "small", replace(PRESETS["small"], language=Language("tiny", translation=16)))
    settings = replace(QUICK, cpu=False, precision=precision)
    files = [folder / f"gpu-{precision}-{stage}.safetensors" for stage in range(3)]
    train_encoders(files[0], [clips], "small", Objective(), settings, print)
    train_language(files[1], Stored.read(files[0]), "translation", [clips], settings, print)
    train_language(files[2], Stored.read(files[1]), "instruction", [clips], settings, print)
    model = HuMoCon(files[2])
    seen = model.encode(open_clip(clips / "dance.mkv"), "both")
    assert set(model.answer(seen, "What is it?").split()) <= set(WORDS.split())


def test_the_host_answers_with_a_checkpoint_from_motion_video_and_both(host, folder, clips, trained):
    weights = host.base / "models" / "vmg_humocon"
    shutil.copytree(folder / "tiny", weights / "tiny")
    shutil.copy(trained, weights / "taught.safetensors")
    for name in ("dance.mkv", "pose.bvh"):
        shutil.copy(clips / name, host.input / f"taught-{name}")
    cases = [("pose.bvh", "auto", "motion", "still"), ("dance.mkv", "auto", "both", "dancing")]
    for name, modality, read, answer in cases + [("dance.mkv", way, way, "dancing") for way in ("motion", "video")]:
        asking = {"file": f"taught-{name}", "question": "What is it?", "model": "none", "person": 0}
        asking |= {"checkpoint": "taught.safetensors", "modality": modality}
        shown = host.run({"1": {"class_type": "VMG_HuMoConQA", "inputs": asking}})["1"]
        ((_, said, evidence, source),) = shown["vmg_table"][0]["rows"]
        assert (said, source) == (answer, "taught.safetensors") and f"read as {read}" in evidence


def test_the_workflows_train_a_model_whose_concepts_are_action_tags(host, clips, short_dance):
    def run(stage, node, *changes):
        changes = [f"TrainHuMoCon{node}.{change}" for change in ("steps=2", "batch_size=2", *changes)]
        return host.run(workflow(f"train/humocon-{stage}", *changes))["1"]["text"][0]

    shutil.copytree(clips, host.input / "captioned")
    with pytest.raises(UserError, match="Run the stage before this one first"):
        run("translation", "Translation", "data=captioned")
    shown = run("encoders", "Encoders", "data=captioned", "preset=small", "actionable=false")
    assert "alignment" in shown and "actionable" not in shown and "Codes in use" in shown
    assert run("translation", "Translation", "data=captioned").startswith("step 2: grounding")
    assert run("instruction", "Instruction", "data=captioned/questions.jsonl").startswith("step 2: answer")
    write(host.input, {"outside.jsonl": {"clip": str(clips / "pose.bvh"), "question": "What?", "answer": "still"}})
    with pytest.raises(UserError, match="input folder"):
        run("format", "Instruction", "data=outside.jsonl")
    assert run("format", "Instruction", "data=captioned/questions.jsonl").startswith("step 2: answer")

    shutil.copy(short_dance, host.input / "concepts.mkv")
    load = workflow("train/embedding", "LoadVideoLibrary.footage=concepts.mkv")["1"]
    finding = {"library": ["1", 0], "checkpoint": "humocon-format.safetensors", "concepts": 3, "shortest": 2}
    nodes = {
        "1": load,
        "2": {"class_type": "VMG_HuMoConConcepts", "inputs": finding},
        "3": {"class_type": "VMG_NameActions", "inputs": {"library": ["2", 0], "names": ""}},
        "4": {"class_type": "PreviewAny", "inputs": {"source": ["3", 2]}},
    }
    outputs = host.run(nodes)
    tags = {line.split(" = ")[1] for line in outputs["2"]["text"][0].splitlines()}
    assert 1 <= len(tags) <= 3 and outputs["2"]["images"] and all(tag in outputs["4"]["text"][0] for tag in tags)
