"""Numbers and names as a reader expects them."""

import math
import re

from histomine_schemas.codewords import parse_feature
from histomine_schemas.survival import Effect

LEVEL = 0.05
SCORES = {"image": "Image score", "genomic": "Gene score", "combined": "Combined score"}

_ENDPOINTS = {
    "os": "overall survival",
    "dss": "disease-specific survival",
    "dfs": "disease-free survival",
    "dfi": "disease-free interval",
    "pfs": "progression-free survival",
    "pfi": "progression-free interval",
    "efs": "event-free survival",
    "dmfs": "distant metastasis-free survival",
}
STATISTICS = {
    "freq": "share of tissue",
    "soft": "soft share",
    "median_area": "median region area",
    "max_area": "largest region's area",
    "max_area_ratio": "largest region's share",
    "area_skew": "skew of region areas",
    "compactness": "raggedness of regions",
}


def number(value: float | None, digits: int = 3) -> str:
    if value is None or math.isnan(value):
        return "–"
    if 10**digits <= abs(value) + 0.5 < 1e9:
        return f"{value:,.0f}"
    if value and not 1e-4 <= abs(value) < 1e9:
        return f"{value:.1e}"
    digits = min(digits, 2) if abs(value) < 0.01 else digits
    return f"{value:#.{digits}g}".rstrip(".") if value else "0"


def p_number(p: float) -> str:
    if p < 1e-4:
        return number(p)
    digits = 1 if p < 0.01 else 2
    while p < LEVEL <= float(f"{p:.{digits}g}"):  # never round a significant value up to the level
        digits += 1
    return f"{p:#.{digits}g}"


def p_is(p: float | None, name: str = "p") -> str:
    if p is None or math.isnan(p):
        return f"no {name}"
    return f"{name} < 0.0001" if p < 1e-4 else f"{name} = {p_number(p)}"


def is_significant(p: float | None) -> bool:
    return p is not None and bool(p < LEVEL)


def ratio(value: float | None) -> str:
    """To two decimals, or as many as show on which side of 1 it lies."""
    if not (value and 0.01 <= value < 100):
        return number(value, 2)
    return next((text for digits in (2, 3, 4) if float(text := f"{value:.{digits}f}") != 1), "1.00")


def hazard_ratio(hr: float | None, low: float | None, high: float | None) -> str:
    return "not estimable" if hr is None else f"{ratio(hr)} ({ratio(low)} to {ratio(high)})"


def decimals(value: float, digits: int = 2) -> str:
    """With one more where it would round to no effect: 0.5 for a C-index or an AUC, and 0 for a gain."""
    text = f"{value:.{digits}f}"
    return f"{value:.{digits + 1}f}" if float(text) in (0, 0.5) and float(text) != value else text


def interval(value: float | None, low: float | None, high: float | None, digits: int = 2) -> str:
    texts = ["–" if each is None else decimals(each, digits) for each in (value, low, high)]
    return texts[0] if low is None or high is None else "{} ({} to {})".format(*texts)


def known_endpoint(endpoint: str | None) -> str | None:
    """`OS_STATUS` is "overall survival". None for a name that says anything more."""
    return _ENDPOINTS.get(re.sub(r"[\W_]|status|event|censor(ed|ship)?", "", (endpoint or "").lower()))


def endpoint_words(endpoint: str | None) -> str:
    return known_endpoint(endpoint) or (f"outcome ({endpoint})" if endpoint else "outcome")


def effect_words(effect: Effect) -> str:
    return f"Hazard ratio {hazard_ratio(effect.hr, effect.hr_low, effect.hr_high)}, {p_is(effect.p)}"


def feature_words(feature: str) -> str:
    """`C07_freq` is "C07 share of tissue". Other names stay as they are."""
    found = parse_feature(feature)
    return f"{found.codeword} {STATISTICS[found.statistic]}" if found else feature


def codeword_of(feature: str) -> str:
    return found.codeword if (found := parse_feature(feature)) else feature


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def printable(text: str) -> str:
    """Without the control characters that XML forbids."""
    return text if text.isprintable() else re.sub(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)
