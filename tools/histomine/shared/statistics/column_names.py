"""What a column's name says about its content."""

import re

_ENDPOINT = re.compile(
    r"\b(os|dss|dfs|dfi|pfs|pfi|rfs|dmfs|drfs|survival|censor\w*|vital stat\w+|died|deceased|alive"
    r"|relapse\w*|recurr\w*|progress(ion|ed)|follow ?up|last contact|tumou?r event"
    r"|(to|of) death|death (days|date|cause|from|of))\b"
)
_RUN_TOGETHER = re.compile(r"(days|months|years)to(death|last)|^(overallsurvival|vitalstatus)")
# These name an outcome only among their own kind: `dead_cell_count` is a feature.
_ROLES = {"time", "futime", "duration", "fu", "event", "events", "status", "fustat", "ind", "indicator"}
_ROLES |= {"cens", "cnsr", "dead", "death", "surv", "weeks", "day", "days", "month", "months", "mths"}
_ROLES |= {"year", "years", "yr", "yrs", "css", "rfi", "mfs", "ttp", "bcr", "efs", "ttr", "vital"}
_FILLERS = {"to", "in", "of", "or", "is", "last", "observed", "free", "interval", "demographic", "mo", "mos"}
_FILLERS |= {"overall", "disease", "specific", "metastasis"}
_ALSO_GENES = {"BCR", "EFS", "TTR", "Bcr", "Efs", "Ttr"}


def name_words(name: str) -> list[str]:
    """In lower case, split at punctuation and at `camelCase`. Digits stay in their word, as in OS9."""
    return re.findall(
        r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{3})", " ", name).lower()
    )


def names_an_outcome(name: str) -> bool:
    """Whether a clinical column, a feature or a gene is named like an event or a follow-up time."""
    words = name_words(name)
    if _ENDPOINT.search(" ".join(words)) or _RUN_TOGETHER.search("".join(words)):
        return True
    telling = {word for word in words if word not in _FILLERS and not word.isdigit()}
    return bool(telling) and telling <= _ROLES and name not in _ALSO_GENES
