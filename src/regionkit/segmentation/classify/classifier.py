"""Fit a scikit-learn classifier to a training table, and apply it to rows of features."""

import functools
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.checks import check_choice, check_count, require_extra
from regionkit._core.notices import notice
from regionkit._core.threads import get_threads, parallel_map, spans
from regionkit.regions.pairs import count_pairs
from regionkit.segmentation.classify.features import feature_names, with_ratios
from regionkit.segmentation.classify.report import AccuracyReport
from regionkit.segmentation.classify.training import TrainingTable
from regionkit.segmentation.classify.validation import cross_validate

EstimatorName: TypeAlias = Literal["extra-trees", "random-forest", "boosting", "logistic"]

_FORESTS = ("extra-trees", "random-forest")
# Chosen by trial: more trees or rows gained a few tenths of a point.
_N_TREES = 64
_MOST_ROWS = 20_000
_ROWS_KEPT_OF_A_CLASS = 500
_MOST_LEAVES = 2000
_LEAVES_OF_A_CLASS = 50
_SLIVER_SHARE = 0.1
_ROWS_AT_ONCE = 1 << 13  # they stay in the processor's cache from one tree to the next
_LARGEST_SCORE = 1e30
_MANY_CLASSES = 10


class _Fitted(NamedTuple):
    estimator: Any
    centre: Array
    spread: Array


class Classifier:
    """An estimator that has learnt from a table. It is cross-validated when that is asked for."""

    def __init__(self, training: TrainingTable, estimator: Any = None, seed: int = 0) -> None:
        check_estimator(estimator)
        self.training, self._seed = training, check_count("seed", seed, least=0)
        self._estimator = "extra-trees" if estimator is None else estimator
        rows, classes = self._training_rows(np.ones(len(training), np.bool_))
        _check_classes(training, classes)
        self._fitted = self._fit(rows, classes)

    @functools.cached_property
    def report(self) -> AccuracyReport:
        return cross_validate(self.training, self._predict_held_out, self._seed)

    def predict(self, features: Array) -> tuple[Array, Array]:
        """Return each row's class and confidence."""
        return self._predict(self._fitted, features)

    def _predict_held_out(self, is_training: Mask, is_held_out: Mask) -> Array:
        rows, classes = self._training_rows(is_training)
        features = self.training.features[is_held_out]
        if (classes == classes[0]).all():  # which many estimators refuse
            return np.full(len(features), classes[0])
        return self._predict(self._fit(rows, classes), features)[0]

    def _training_rows(self, is_training: Mask) -> tuple[Array, Array]:
        """Return one of these rows for each region, and the class that most of it has."""
        table = self.training
        rows = np.flatnonzero(is_training & ~self._is_sliver)
        rows = rows if len(rows) else np.flatnonzero(is_training)
        votes = count_pairs(table.regions[rows], table.classes[rows], table.n_pixels[rows])
        _, classes, pixels = votes.commonest()
        rows = rows[np.unique(table.regions[rows], return_index=True)[1]]
        if len(rows) > _MOST_ROWS:
            _, slots, sizes = np.unique(classes, return_inverse=True, return_counts=True)
            chances = np.maximum(
                pixels / pixels.sum() * _MOST_ROWS, _ROWS_KEPT_OF_A_CLASS / sizes[slots]
            )
            is_drawn = np.random.default_rng(self._seed).random(len(rows)) < chances
            rows, classes = rows[is_drawn], classes[is_drawn]
        return rows, classes

    @functools.cached_property
    def _is_sliver(self) -> Mask:
        """Tell the rows in which a sample only strays over the edge of a neighbouring region."""
        table = self.training
        samples = np.unique(table.samples, return_inverse=True)[1]
        classes = np.unique(table.classes, return_inverse=True)[1]
        pieces = np.unique(samples * len(table) + classes, return_inverse=True)[1]
        most = np.zeros(len(table), np.int64)
        np.maximum.at(most, pieces, table.n_pixels)
        sizes = table.features[:, feature_names(table.source.bands).index("size")]
        is_sliver: Mask = table.n_pixels < _SLIVER_SHARE * np.minimum(most[pieces], sizes)
        return is_sliver

    def _fit(self, rows: Array, classes: Array) -> _Fitted:
        features = with_ratios(self.training.features[rows], len(self.training.source.bands))
        # Many estimators need features of one scale. Even trees ignore differences below 1e-7.
        least, low, centre, high, most = np.quantile(features, [0, 0.16, 0.5, 0.84, 1], axis=0)
        spread = np.where(high > low, high - low, np.where(most > least, most - least, 1)) / 2
        fitted = _Fitted(_new_estimator(self._estimator, self._seed, classes), centre, spread)
        fitted.estimator.fit(_standardised(features, fitted), classes)
        if not hasattr(fitted.estimator, "classes_"):
            raise TypeError(f"estimator must be a classifier, unlike {self._estimator!r}")
        if self._estimator in _FORESTS:
            fitted.estimator.n_jobs = 1  # its threads would add up the trees in any order
        return fitted

    def _predict(self, fitted: _Fitted, features: Array) -> tuple[Array, Array]:
        estimator, n_bands = fitted.estimator, len(self.training.source.bands)
        classes, confidence = np.zeros(len(features), np.int64), np.full(len(features), np.nan)

        def predict_rows(rows: slice) -> None:
            scores = _standardised(with_ratios(features[rows], n_bands), fitted)
            if hasattr(estimator, "predict_proba"):
                probabilities = estimator.predict_proba(scores)
                classes[rows] = estimator.classes_[probabilities.argmax(axis=1)]
                confidence[rows] = probabilities.max(axis=1)
            else:
                classes[rows] = estimator.predict(scores)

        parts = spans(len(features), span_size=_ROWS_AT_ONCE) if len(features) else []
        if self._estimator in _FORESTS:
            parallel_map(predict_rows, parts)
        else:  # it may have threads of its own
            for rows in parts:
                predict_rows(rows)
        return classes, confidence


def check_estimator(estimator: Any) -> None:
    """Refuse what could not learn, before any work."""
    require_extra("learn", "classify")
    if isinstance(estimator, str):
        check_choice("estimator", estimator, get_args(EstimatorName))
    elif estimator is not None and (isinstance(estimator, type) or not hasattr(estimator, "fit")):
        raise TypeError(
            f"estimator must be a classifier of scikit-learn, such as SVC(), not {estimator!r}"
        )


def check_two_classes(names: Sequence[str]) -> None:
    if not names:
        raise ValueError("the samples label no valid pixel of the image; in them 0 is unlabelled")
    if len(names) == 1:
        raise ValueError(
            f"the samples on the image are all of one class, {names[0]!r}; "
            "add samples of what is not that, as a second class"
        )


def _check_classes(training: TrainingTable, learnt: Array) -> None:
    names, sampled = training.class_names, np.unique(training.classes).tolist()
    check_two_classes([names[it] for it in sampled])
    are_numbers = all(name.isdecimal() for name in names.values())
    if are_numbers and _MANY_CLASSES <= len(sampled) >= len(np.unique(training.samples)):
        notice(
            f"each of the {len(sampled)} samples is a class of its own; "
            "read_labels(path, image, field=...) gives them the classes of an attribute"
        )
    if absent := [name for it, name in names.items() if it not in sampled]:
        notice(f"no sample of {', '.join(map(repr, absent))} lies on valid pixels of the image")
    if outvoted := np.setdiff1d(sampled, learnt).tolist():
        message = (
            f"every sample of {', '.join(repr(names[it]) for it in outvoted)} shares its region "
            "with more pixels of another class, and is not learnt; use smaller regions"
        )
        if len(sampled) - len(outvoted) < 2:
            raise ValueError(message)
        notice(message)


def _new_estimator(estimator: Any, seed: int, classes: Array) -> Any:
    from sklearn import base, ensemble, linear_model

    if not isinstance(estimator, str):
        return base.clone(estimator)
    if estimator == "logistic":
        return linear_model.LogisticRegression(max_iter=1000)
    if estimator == "boosting":
        # Its usual leaves of 20 rows would not fit a few small samples.
        return ensemble.HistGradientBoostingClassifier(
            min_samples_leaf=2, l2_regularization=1.0, early_stopping=False, random_state=seed
        )
    is_extra = estimator == "extra-trees"
    forest = ensemble.ExtraTreesClassifier if is_extra else ensemble.RandomForestClassifier
    # Many rows come from whole masks, whose errors larger leaves average out.
    rarest = np.unique(classes, return_counts=True)[1].min()
    leaf = max(min(len(classes) // _MOST_LEAVES, rarest // _LEAVES_OF_A_CLASS), 1)
    return forest(_N_TREES, min_samples_leaf=leaf, random_state=seed, n_jobs=get_threads())


def _standardised(features: Array, fitted: _Fitted) -> Array:
    scores = (features - fitted.centre) / fitted.spread
    clipped: Array = scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE, out=scores).astype(np.float32)
    return clipped
