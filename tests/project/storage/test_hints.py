"""Tests `embed` and the hints, with a tiny sentence model, and a real one if it is downloaded."""

import json
import os
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from graph_al import Project, UserError
from graph_al.data.download import MissingDataError
from graph_al.ingest import sentences
from graph_al.ingest.classes import Classes
from graph_al.ingest.sentences.class_texts import describe_classes
from graph_al.ingest.sentences.models import DEFAULT_MODEL, get_stored_model, load_model, pin_model
from graph_al.presets import preset
from tests.town import (
    CLASSES,
    TRUTH,
    first_labels,
    predicted_labels,
    read_rows,
    tell,
    write_rows,
    write_town,
)

_TOPICS = ["arts paint music", "sport ball race", "trade shop bank"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Save a sentence model that gives all words of a topic the same vector."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = ["?", *" ".join(_TOPICS).split()]
    tokenizer = Tokenizer(models.WordLevel(dict(zip(words, range(10), strict=True)), "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    vectors = np.eye(4, dtype=np.float32)[[3, *np.repeat(range(3), 3)]]
    folder = tmp_path_factory.mktemp("model")
    SentenceTransformer(modules=[StaticEmbedding(tokenizer, vectors)]).save(str(folder))
    return folder


@pytest.fixture
def create(folder, model):
    write_town()
    files = {"edges": "edges.csv", "nodes": "nodes.csv", "embed": "about", "embed_model": model}
    return lambda name="p", **options: Project.create(name, **files | options)


def test_names_give_suggestions_before_the_first_label(create, run):
    project = create(classes=CLASSES)
    assert predicted_labels(project) == TRUTH
    assert all(q.suggested == [TRUTH[q.node]] for q in project.questions(5))
    assert project.predict().confidence.mean() > 0.8
    assert "predicted" in run("status p --html status.html")


def test_descriptions_stand_in_for_names_and_follow_a_renaming(create):
    project = create(classes=["0", "1", "2"])
    assert project.questions(1)[0].suggested is None
    project.update(describe=dict(enumerate(_TOPICS)))
    project.rename_class("1", "x")
    assert [predicted_labels(project)[node] for node in ("n0", "n1", "n2")] == ["0", "x", "2"]
    with pytest.raises(UserError, match="describe"):
        project.update(describe="cooking=food")


def test_answers_overrule_misleading_names(create):
    shifted = {node: CLASSES[CLASSES.index(label) - 1] for node, label in TRUTH.items()}
    misled, plain = create(classes=CLASSES), create("q", classes=["a", "b", "c"])
    tell(misled, {node: shifted[node] for node in first_labels(6)})
    plain.tell(first_labels(6), [*"cab"] * 2)
    assert predicted_labels(misled) == shifted
    np.testing.assert_allclose(misled.predict().confidence, plain.predict().confidence, atol=0.03)


def test_update_embeds_only_new_texts(create, new_cache, monkeypatch):
    new_cache()
    project, embedded = create(classes=CLASSES), []
    rows = read_rows("nodes.csv")
    more = [("new", "a shop and a bank", 30), ("mute", "", 30)]
    write_rows("nodes.csv", [rows[0], *(row.values() for row in rows), *more])
    from sentence_transformers import SentenceTransformer as kind

    encode = kind.encode
    monkeypatch.setattr(
        kind, "encode", lambda self, texts, **k: embedded.extend(texts) or encode(self, texts, **k)
    )
    project.update(nodes="nodes.csv")
    assert embedded == ["a shop and a bank"] and predicted_labels(project)["new"] == "trade"


def test_a_project_outlives_its_model(create, model, new_cache, caplog):
    shutil.copytree(model, "mine")
    create(classes=CLASSES, embed_model="mine")
    shutil.rmtree("mine")
    load_model.cache_clear()
    new_cache()
    project = Project.open("p")
    assert predicted_labels(project) == TRUTH
    tell(project, first_labels(6), new_classes=["cooking"])
    assert predicted_labels(project) == TRUTH and "names are left unused" in caplog.text


def test_a_model_that_cannot_be_loaded_is_refused(create, folder):
    (folder / "empty").mkdir()
    for name in ("nobody/nothing", "empty"):
        with pytest.raises(UserError, match=r"Cannot load the sentence model.*`embed_model`"):
            create(classes=CLASSES, embed_model=name)
    assert not (folder / "p").exists()


def test_init_points_the_option_out(folder, run):
    write_town()
    assert "--embed 'about'" in run("init p --edges edges.csv --nodes nodes.csv")


def test_a_job_gets_the_hints(folder, model):
    about = [f"about {topic.split()[1]}" for topic in _TOPICS] * 3
    pd.DataFrame({"id": range(9), "about": about, "y": CLASSES * 3}).to_csv(
        "nodes.csv", index=False
    )
    options = {
        "nodes": "nodes.csv",
        "label_column": "y",
        "embed": "about",
        "embed_model": str(model),
    }
    (data,) = preset("dataset", "files", **options).load().targets
    assert (data.hints.argmax(axis=1) == data.labels.argmax(axis=1)).all()


def test_only_meaningful_names_are_embedded():
    names = ["3", "c1", "class_2", "Other", "MachineLearning", "tv_show", "体育"]
    texts = ["", "", "", "", "Machine Learning", "tv show", "体育"]
    assert describe_classes(Classes(names, False), []) == texts


def test_the_default_model_if_it_was_downloaded(new_cache):
    texts = ["a cheap hotel", "an inexpensive inn", "quantum gravity", "", "long " * 2000]
    try:
        vectors = sentences.embedded(texts)
    except MissingDataError:
        pytest.skip("the default model is not on this machine")
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    new_cache()
    np.testing.assert_array_equal([sentences.embedded([text])[0] for text in texts], vectors)


@pytest.fixture
def quantised(folder, model, monkeypatch):
    """Return a quantised model's folder. Its stand-in network reacts to the size of a batch."""

    class Session:
        def __init__(self, *_):
            assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"

        def get_inputs(self):
            return [SimpleNamespace(name="input_ids")]

        def run(self, _, inputs):
            (ids,) = inputs.values()
            return [np.eye(4, dtype=np.float32)[(ids + 2) // 3] + len(ids) - 1]

    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    runtime = SimpleNamespace(SessionOptions=SimpleNamespace, InferenceSession=Session)
    monkeypatch.setitem(sys.modules, "onnxruntime", runtime)
    load_model.cache_clear()
    (folder / "quantised/onnx").mkdir(parents=True)
    (folder / "quantised/onnx/model_quantized.onnx").touch()
    (folder / "quantised/config.json").touch()
    shutil.copy(model / "tokenizer.json", folder / "quantised")
    yield folder / "quantised"
    load_model.cache_clear()


def test_a_quantised_model_embeds_each_text_alone(quantised):
    vectors = sentences.embedded(["ball race", "paint shop"], str(quantised))
    np.testing.assert_allclose(vectors, [[0, 0, 1, 0], [0, 0.5**0.5, 0, 0.5**0.5]], atol=1e-6)


def test_the_default_is_read_from_the_hubs_cache(create, folder, quantised, new_cache, monkeypatch):
    new_cache()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(folder / "hub"))
    with pytest.raises(UserError, match="GRAPH_AL_OFFLINE"):
        create(classes=CLASSES, embed_model=None)
    name, commit = DEFAULT_MODEL.split("@")
    shutil.copytree(quantised, folder / f"hub/models--{name.replace('/', '--')}/snapshots/{commit}")
    assert predicted_labels(create(classes=CLASSES, embed_model=None)) == TRUTH


def test_a_project_that_recorded_no_model_keeps_the_first_default():
    stored = get_stored_model({"embed": ["about"], "embed_model": None})
    assert stored == "sentence-transformers/all-MiniLM-L6-v2@unpinned"


def test_of_several_labels_the_names_suggest_the_fitting_one(create):
    project = create(classes=CLASSES, multilabel=True, embed=["about", "About"])
    assert predicted_labels(project) == TRUTH
    assert sum("Embedded by" in note for note in project.report.notes) == 1


@pytest.fixture
def prompts(monkeypatch, new_cache):
    """Record the prefix of each batch that is embedded."""
    from sentence_transformers import SentenceTransformer

    new_cache()
    seen, encode = [], SentenceTransformer.encode
    monkeypatch.setattr(
        SentenceTransformer,
        "encode",
        lambda self, texts, **k: seen.append(k["prompt"]) or encode(self, texts, **k),
    )
    return seen


@pytest.mark.parametrize(
    ("name", "prefix"),
    [("multilingual-e5-base", "query: "), ("e5-large-instruct", None), ("base5-small", None)],
)
def test_e5_gets_its_prefix(folder, model, prompts, name, prefix):
    sentences.embedded(["ball"], str(shutil.copytree(model, folder / name)))
    assert prompts == [prefix]


def test_a_project_without_a_revision_keeps_its_vectors(create, model, prompts, monkeypatch):
    shutil.copytree(model, "e5-small")
    with monkeypatch.context() as patch:  # as the first release stored and embedded
        patch.setattr("graph_al.project.operations.creation.pin_model", lambda name: name)
        patch.setattr(
            sentences.embedding, "pin_model", lambda name: get_stored_model({"embed_model": name})
        )
        project = create(classes=["0", "1", "2"], embed_model="e5-small")
    prompts.clear()
    project.update(nodes="nodes.csv")
    assert prompts == []
    project.update(describe=dict(enumerate(_TOPICS)))
    assert predicted_labels(project)["n1"] == "1" and set(prompts) == {None}


def test_a_changed_model_is_not_mixed_with_the_old_vectors(create, folder, model, new_cache):
    shutil.copytree(model, "mine")
    project = create(classes=CLASSES, embed_model="mine")
    (folder / "mine/README.md").write_text("Trained further.")
    load_model.cache_clear()
    new_cache()
    with pytest.raises(UserError, match="files have changed"):
        project.update(nodes="nodes.csv")
    project.update(nodes="nodes.csv", embed_model="mine")
    assert predicted_labels(project) == TRUTH
    project.update(nodes="nodes.csv", embed=[])


def test_a_cached_revision_is_kept_without_asking_the_hub(create, folder, model, monkeypatch):
    repository, first, second = folder / "hub/models--us--tiny", "a" * 40, "b" * 40
    shutil.copytree(model, repository / "snapshots" / first)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(first)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(folder / "hub"))
    monkeypatch.delenv("GRAPH_AL_OFFLINE")
    asked = []
    monkeypatch.setattr("socket.getaddrinfo", lambda *address, **_: asked.append(address) or 1 / 0)
    project = create(classes=CLASSES, embed_model="us/tiny")

    (repository / "snapshots" / second).mkdir()
    (repository / "snapshots" / second / "modules.json").write_text("this cannot be loaded")
    (repository / "refs/main").write_text(second)
    assert pin_model("us/tiny") == f"us/tiny@{second}"
    project.update(nodes="nodes.csv", embed_model="us/tiny", describe="sport=race")
    assert predicted_labels(project) == TRUTH and not asked


def test_a_folders_code_is_not_run(folder, model):
    shutil.copytree(model, "mine")
    (folder / "mine/layers.py").write_text(f"open({str(folder / 'ran')!r}, 'w')\nclass Mine: ...")
    modules = [{"idx": 0, "name": "0", "path": "", "type": "layers.Mine"}]
    (folder / "mine/modules.json").write_text(json.dumps(modules))
    with pytest.raises(UserError, match="third-party code"):
        sentences.embedded(["ball"], "mine")
    assert not (folder / "ran").exists()
