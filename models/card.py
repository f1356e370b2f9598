from dataclasses import dataclass
@dataclass(frozen=True)
class Source:
    name: str
    credit: str
    terms: str
    commercial: bool
