"""Mutations, subtypes and other clinical labels, predicted from the image."""

from collections.abc import Iterator

from pandas import DataFrame

from histomine.cohort_report.blocks import Chart, Fact, Finding, Section, Table, Text
from histomine.cohort_report.folders import Folder
from histomine.cohort_report.plots import labels as plots
from histomine.cohort_report.references import BENJAMINI, SIMON
from histomine.cohort_report.results import Results
from histomine.cohort_report.sections.adjusted import beyond, scope
from histomine.cohort_report.wording import (
    LEVEL,
    codeword_of,
    decimals,
    feature_words,
    interval,
    is_significant,
    p_is,
)
from histomine.shared.phrases import counted, listing
from histomine_schemas import labels
from histomine_schemas.labels import Area, AreaGain, LabelResult, LabelSummary

_HEADLINES, _CODEWORDS_SHOWN, _FACT_R = 2, 5, 0.2
_NO_SIGNAL = (
    " Without a signal the groups can run backwards: holding a patient out lowers their own class's share "
    "among those trained on."
)


def _area(area: Area) -> str:
    return interval(area.auroc, area.auroc_low, area.auroc_high)


def _finding(result: LabelResult, summary: LabelSummary, headline: bool) -> Finding:
    question = result.label + beyond(result.gain.covariates if result.gain else [])
    question += " in the validation cohort" * (summary.command == "apply")
    evidence = (
        f"{'Mean ' * (len(result.classes) > 1)}AUROC {_area(result)}{' within sites' * bool(result.pooled)}"
    )
    evidence += f", {p_is(result.p)}" + f", {p_is(result.q, 'q')}" * (len(summary.labels) > 1)
    evidence += f"; pooled, {decimals(result.pooled.auroc)}." if result.pooled else "."
    if result.wrong_way:
        return Finding(f"The score runs the wrong way for {question}.", evidence, False, headline)
    if not is_significant(result.q):
        return Finding(f"No evidence that the slides predict {question}.", evidence, False, headline)
    if result.spans_chance:
        evidence += " An interval includes no effect."
        return Finding(f"It is unclear whether the slides predict {question}.", evidence, False, headline)
    return Finding(f"The slides predict {question}.", evidence, True, headline)


def _gain_finding(label: str, gain: AreaGain) -> Finding:
    """A question of its own, as for survival: a gain needs far more patients than the test does."""
    is_clear = (gain.gain_low or 0) > 0
    claim = "Adding the slides improves" if is_clear else "No evidence that adding the slides improves"
    evidence = (
        f"AUROC {decimals(gain.alone.auroc)} without them and {decimals(gain.with_image.auroc)} with; "
        f"gain {interval(gain.gain, gain.gain_low, gain.gain_high, 3)}."
    )
    return Finding(
        f"{claim} the prediction of {label} by {listing(gain.covariates)}.", evidence, is_clear, False
    )


def _overview(summary: LabelSummary) -> DataFrame:
    rows = [
        {
            "label": each.label,
            "classes": listing((f"{name} ({count:,})" for name, count in each.patients.items()), 20),
            "left_out": sum(each.left_out.values()),
            **each.model_dump(
                include={"auroc", "auroc_low", "auroc_high", "p", "q", "brier", "brier_without_model"}
            ),
            "pooled_auroc": each.pooled and each.pooled.auroc,
        }
        for each in summary.labels
    ]
    return DataFrame(rows).dropna(axis=1, how="all")


def _details(summary: LabelSummary, anchor: str) -> Iterator[Table]:
    every = [(result, each) for result in summary.labels for each in result.classes]
    by_class = [
        {
            "label": result.label,
            "class": each.name,
            "patients": each.patients,
            **each.model_dump(include={"auroc", "auroc_low", "auroc_high", "average_precision"}),
            "leading_features": listing((feature_words(one.feature) for one in each.features[:3]), 3),
        }
        for result, each in every
    ]
    yield Table(f"{anchor}-classes", "Each class against the rest", "Validated figures.", DataFrame(by_class))
    gains = [
        {
            "label": result.label,
            "covariates_alone": _area(gain.alone),
            "with_the_image": _area(gain.with_image),
            **gain.model_dump(include={"gain", "gain_low", "gain_high"}),
        }
        for result in summary.labels
        if (gain := result.gain)
    ]
    caption = (
        f"AUROC of cross-validated logistic models of {listing(summary.covariates, 50)}, without and with "
        "the score."
    )
    yield Table(f"{anchor}-gain", "What the image adds to the covariates", caption, DataFrame(gains))
    codewords = [
        {
            "label": result.label,
            "class": each.name,
            "codeword": codeword_of(one.feature),
            "r": one.correlation,
            "share_of_variance": one.share,
        }
        for result, each in every
        if summary.command == "fit" and is_significant(result.q)
        for one in each.explanation.codewords[:_CODEWORDS_SHOWN]
    ]
    caption = (
        "The codewords whose share of tissue follows each significant score most closely; a positive "
        "r speaks for the class. The share of variance is that of all the codeword's features. This "
        "describes the score and tests nothing."
    )
    yield Table(f"{anchor}-codewords", "The codewords behind the scores", caption, DataFrame(codewords))


def _charts(summary: LabelSummary, folder: Folder) -> Iterator[Chart]:
    tables = [folder.table(each.FILE, each) for each in (labels.RocHeader, labels.LabelCalibrationHeader)]
    if tables[0] is None or tables[1] is None:
        return
    roc, groups = (dict(iter(table.groupby(["label", "class"]))) for table in (tables[0], tables[1]))
    centred = ", each taken from its site's median; the AUROC counts only pairs of one site" * bool(
        summary.site
    )
    for number, result in enumerate(summary.labels, 1):
        keys = [(result.label, each.name) for each in result.classes]
        yield Chart(
            f"{folder.anchor}-curves-{number}",
            f"Predicting {result.label}",
            f"{'Mean ' * (len(keys) > 1)}AUROC {_area(result)}. Left: scores of patients whom the model "
            f"never saw{centred}. Right: those patients in groups by probability, with 95% intervals; on "
            f"the diagonal, a probability means what it says.{_NO_SIGNAL * (not is_significant(result.q))}",
            plots.curves([(key[1], roc[key], groups[key]) for key in keys]),
        )


def _describe(section: Section, summary: LabelSummary) -> None:
    names, adjusted = listing((each.label for each in summary.labels), 50), scope(summary)
    test = f"{counted(summary.permutations, 'permutation')}{f' {adjusted}' if adjusted else ''}"
    if summary.command == "apply":
        section.describe(
            f"The frozen models of {names} were applied to the validation cohort, and tested in patients "
            f"whom they were not trained on, with a one-sided p from {test}."
        )
        return
    section.describe(
        f"For {names}, a linear score of the image features was learned for each class against the rest, in "
        f"{summary.folds}-fold cross-validation ({counted(summary.repeats or 1, 'repeat')}). The AUROC "
        f"compares held-out patients of one fold{' and site' * bool(summary.site)}; its 95% interval is by "
        "the infinitesimal jackknife, widened for the noise of training. The one-sided p repeats the whole "
        f"procedure in {test}. Probabilities are by logistic (Platt) scaling in an inner cross-validation.",
        SIMON,
    )
    if any(each.gain for each in summary.labels):
        section.describe(
            "The gain in AUROC compares logistic models of the covariates without and with the score, in "
            "the same folds."
        )
    if len(summary.labels) > 1:
        section.describe("False discovery rates (q) were computed over the labels.", BENJAMINI)


def _section(summary: LabelSummary, folder: Folder) -> Section:
    is_fit = summary.command == "fit"
    section = Section(folder.anchor, "Labels" if is_fit else "Labels: validation")
    section.notes += summary.notes
    section.exclusions["analysis of labels" + " in the validation cohort" * (not is_fit)] = summary.exclusions
    section.cautions += [f"{label} was not tested: {reason}." for label, reason in summary.untested.items()]
    by_evidence = sorted(summary.labels, key=lambda each: (each.p, -each.auroc))
    section.findings += [
        _finding(each, summary, place < (_HEADLINES if is_significant(each.q) else 1))
        for place, each in enumerate(by_evidence)
    ]
    section.findings += [_gain_finding(each.label, each.gain) for each in by_evidence if each.gain]
    if summary.labels:
        _describe(section, summary)
        section.add(
            Text(
                "The AUROC is the chance that a patient of a class scores above one who is not: 0.5 is a "
                "coin toss. " + (f"The tests compare patients {scope(summary)}." if scope(summary) else "")
            ),
            Table(
                folder.anchor,
                "Labels",
                f"Judge by q, which is significant below {LEVEL}.",
                _overview(summary),
            ),
            *_charts(summary, folder),
            *_details(summary, folder.anchor),
        )
    if (table := folder.table(labels.ProbabilitiesHeader.FILE, labels.ProbabilitiesHeader)) is not None:
        caption = "From the image alone. Held out means by models that never saw the patient."
        section.add(
            Table(
                f"{folder.anchor}-probabilities",
                "Each patient's probabilities",
                caption,
                table,
                5000,
                folded=True,
            )
        )
    section.facts += [
        Fact(
            one.feature,
            f"Predicting {result.label}",
            f"The score for “{each.name}” {'rises' if one.correlation > 0 else 'falls'} with its share, "
            f"r = {one.correlation:.2f}",
            significant=False,  # it describes the score, and is no test
        )
        for result in by_evidence
        if is_fit and is_significant(result.q)
        for each in result.classes
        for one in each.explanation.codewords[:_CODEWORDS_SHOWN]
        if abs(one.correlation) >= _FACT_R
    ]
    return section


def sections(results: Results) -> Iterator[Section]:
    applied = results.folder("validation/labels", cohort="validation/cohort.h5", model="labels/model.json")
    for folder in results.folder("labels"), applied:
        if summary := folder.document("summary.json", LabelSummary):
            yield _section(summary, folder)
