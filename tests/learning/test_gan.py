import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.metrics import roc_auc_score

from lfkit import InputError
from lfkit.learning.aggregators import MLP
from lfkit.learning.gan import GAN, training
from lfkit.learning.gan.networks import Batch, load_scorer, random_weights
from lfkit.rules.votes import Votes


def blobs(size=600, rare=0.1):
    rng = np.random.default_rng(1)
    truth = (rng.random(size) < rare).astype(int)
    return (rng.normal(size=(size, 3)) + 3 * truth[:, None]).astype(np.float32), truth


def test_learns_a_rare_class_at_its_true_rate_from_a_sample():
    features, truth = blobs(60_000, rare=0.005)
    predicted = GAN().fit(features, np.eye(2)[truth]).predict_proba(features)
    assert predicted.sum(axis=1) == pytest.approx(1)
    assert roc_auc_score(truth, predicted[:, 1]) > 0.999
    assert predicted[:, 1].sum() == pytest.approx(truth.sum(), rel=0.25)


def test_a_missing_value_is_evidence():
    truth = np.arange(100) % 2
    features = np.where(truth[:, None], np.nan, np.float32(1))
    assert (GAN().fit(features, np.eye(2)[truth]).predict_proba(features).argmax(axis=1) == truth).all()


def test_labels_correct_timid_pseudo_labels():
    features, truth = blobs(rare=0.3)
    pseudo = np.column_stack([1 - 0.3 * truth, 0.3 * truth])
    labels = np.where(np.arange(len(truth)) < 100, truth, -1)
    unseen = (labels < 0) & (truth == 1)
    assert GAN().fit(features, pseudo).predict_proba(features)[unseen, 1].mean() < 0.4
    assert GAN().fit(features, pseudo, labels).predict_proba(features)[unseen, 1].mean() > 0.8


def test_sparse_features_and_several_classes():
    truth = np.arange(400) % 4
    features = sparse.coo_matrix((np.ones(400), (np.arange(400), 1000 * truth)), shape=(400, 2**20))
    assert (GAN().fit(features, np.eye(4)[truth]).predict_proba(features).argmax(axis=1) == truth).all()


def test_the_adversary_moves_the_generator_towards_the_real_items():
    features, truth = blobs()
    pseudo = np.column_stack([0.8 - 0.6 * truth, 0.2 + 0.6 * truth])
    control, played = (GAN(adversarial_weight=w).fit(features, pseudo).predict_proba(features)[:, 1] for w in (0, 1))
    assert played[truth == 1].sum() / played.sum() > control[truth == 1].sum() / control.sum() + 0.05


def test_the_lstm_sees_that_unseen_words_recur(monkeypatch):
    monkeypatch.setattr(training, "_PRETRAINING_STEPS", 80)
    monkeypatch.setattr(training, "_ROUNDS", 5)
    truth = np.arange(600) % 2
    left, other = np.random.default_rng(0).integers(1, 10**6, (2, 600, 3))
    right, blank = np.where(truth[:, None], left[:, ::-1], other), np.zeros((300, 1), np.float32)
    gan = GAN(scorer="lstm").fit(blank, np.eye(2)[truth[:300]], tokens=(left[:300], right[:300]))
    predicted = gan.predict_proba(blank, (left[300:], right[300:]))
    assert roc_auc_score(truth[300:], predicted[:, 1]) > 0.99
    padded = tuple(np.pad(side[300:], ((0, 0), (0, 2))) for side in (left, right))
    assert gan.predict_proba(blank, padded) == pytest.approx(predicted, abs=1e-5)
    for width in (0, 3):
        assert np.isfinite(gan.predict_proba(blank, (np.zeros((300, width), int),) * 2)).all()


@pytest.mark.parametrize(
    ("features", "pseudo"),
    [
        (np.ones((1, 2)), [[0.0, 1.0]]),
        (np.full((3, 2), np.nan), [[1.0, 0.0]] * 3),
        (np.empty((3, 0)), [[1.0, 0.0]] * 3),
        (np.array([[np.inf], [0.0], [1e30]]), [[1.0]] * 3),
        (sparse.csr_array((3, 5)), [[0.0, 1.0]] * 3),
    ],
)
@pytest.mark.filterwarnings("error")
def test_tiny_data_of_one_class(features, pseudo):
    assert GAN().fit(features, np.array(pseudo)).predict_proba(features) == pytest.approx(np.array(pseudo), abs=0.1)


def test_one_seed_gives_one_result_and_touches_no_global_state():
    features, truth = blobs(100)
    before = torch.get_rng_state()
    first, again, other = (
        GAN(random_state=s).fit(features, np.eye(2)[truth]).predict_proba(features) for s in (3, 3, 4)
    )
    assert (first == again).all()
    assert (first != other).any()
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("kind", ["features", "lstm"])
def test_training_keeps_every_tensor_on_the_device(kind, monkeypatch):
    # The meta device computes nothing, but like a GPU it refuses to mix with tensors on the CPU.
    monkeypatch.setattr(training, "_PRETRAINING_STEPS", 1)
    monkeypatch.setattr(training, "_ROUNDS", 1)
    rng = np.random.default_rng(0)
    batch = Batch(np.ones((4, 2), np.float32), (np.ones((4, 2), int),) * 2)
    generator, discriminator = (load_scorer(kind, random_weights(kind, 2, 1, rng), "meta") for _ in range(2))
    trainer = training.Trainer(batch, np.eye(2)[[0, 1, 0, 1]], np.ones(4), np.array([1]), rng)
    trainer.pretrain(generator)
    trainer.play(generator, discriminator, 0.1)
    assert generator(batch).is_meta


@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ({"scorer": "rnn"}, None, "got 'rnn'"),
        ({"scorer": "lstm"}, None, "pass tokens"),
        ({"device": "gpu"}, None, "'gpu'"),
        ({"device": "cuda:99"}, None, "'cuda:99'"),
        ({}, [0], "got 2, 2 and 1"),
        ({}, [0, 2], "got 2"),
    ],
)
def test_mistakes_are_named(options, labels, message):
    with pytest.raises(InputError, match=message):
        GAN(**options).fit(np.eye(2), np.eye(2), labels)


def test_a_few_wrong_labels_do_not_spoil_a_rare_class():
    features, truth = blobs(10_000, rare=0.01)
    borderline = np.argsort(abs(features.mean(axis=1) - 1.5))[:100]
    labels = np.full(len(truth), -1)
    labels[borderline] = truth[borderline] ^ (np.arange(100) % 10 == 0)
    predicted = GAN().fit(features, np.eye(2)[truth], labels).predict_proba(features)[:, 1]
    assert predicted[truth == 1].mean() > 0.8
    assert predicted[truth == 0].mean() < 0.005


def test_a_few_labels_do_not_rule_out_a_class_where_it_is_only_unlikely():
    features = np.repeat([0.0, 1.0, 2.0], 500)[:, None]
    chance = np.repeat([0.02, 0.3, 0.7], 500)
    labels = np.full(1500, -1)
    labels[500:510], labels[1000:1010] = 0, 1
    predicted = GAN().fit(features, np.column_stack([1 - chance, chance]), labels).predict_proba(features)
    assert predicted[0, 1] > 0.01


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_training_works_where_the_caller_has_turned_gradients_off(mode):
    features, votes = np.array([[0.1], [0.9]]), Votes.of_dense(np.array([[0], [1]]), 2)
    with mode():
        assert GAN().fit(features, np.eye(2)).predict_proba(features).argmax(axis=1).tolist() == [0, 1]
        assert MLP().fit(votes, np.array([1, 0])).layers_[2].any()
