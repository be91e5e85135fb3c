"""A study's findings in the order of a report, with its figures and tables numbered."""

from dataclasses import dataclass, replace
from itertools import count

from centerwise.analysis.findings import Findings
from centerwise.analysis.parts import TITLES, Part
from centerwise.analysis.saved import Saved
from centerwise.data.cohort import Flow
from centerwise.data.examples import EXAMPLES
from centerwise.report.blocks import Answer, Chart, Kind, Note, Section, Table, blocks_of
from centerwise.report.results import exported_sections
from centerwise.report.script import script

_LEADING: tuple[Part, ...] = (
    "centers",
    "external",
    "development",
    "performance",
    "scan",
    "groups",
    "patients",
)
"""The first of these that a report holds gives its main answer."""


@dataclass(frozen=True)
class Chapter:
    """One part: its sections in the body of the report, and its technical ones in the appendix."""

    part: Part
    body: tuple[Section, ...]
    appendix: tuple[Section, ...]

    @property
    def title(self) -> str:
        """Its heading."""
        return TITLES[self.part]

    @property
    def answer(self) -> Answer:
        """The result in plain words."""
        return next(blocks_of(self.body, Answer))

    @property
    def cautions(self) -> tuple[Note, ...]:
        """The warnings that stand beside the answer."""
        return tuple(note for note in blocks_of(self.body[:1], Note) if note.tone in ("caution", "bad"))


@dataclass(frozen=True)
class Document:
    """What the HTML report and the spreadsheet both draw. A figure's or table's key is its number."""

    findings: Findings
    chapters: tuple[Chapter, ...]

    @classmethod
    def of(cls, findings: Findings) -> "Document":
        """Arrange the findings."""
        numbers = {Chart: count(1), Table: count(1)}

        def numbered(section: Section) -> Section:
            blocks = (
                replace(block, key=str(next(numbers[type(block)])), title=block.title or section.title)
                if isinstance(block, Chart | Table)
                else block
                for block in section.blocks
            )
            return replace(section, blocks=tuple(blocks))

        found = {part: exported_sections(getattr(findings, part)) for part in findings.parts}
        body, appendix = (
            {
                part: tuple(numbered(each) for each in found[part] if _is_technical(each) == late)
                for part in found
            }
            for late in (False, True)
        )
        return cls(findings, tuple(Chapter(part, body[part], appendix[part]) for part in found))

    @property
    def leading(self) -> Chapter:
        """The chapter whose answer opens the report."""
        return next(chapter for part in _LEADING for chapter in self.chapters if chapter.part == part)

    @property
    def subject(self) -> str:
        """What was done, in a few words."""
        cohort, parts = self.findings.specification.cohort, self.findings.parts
        index = cohort and cohort.index
        subjects = []
        if "development" in parts:
            subjects.append(f"development{' and validation' * ('external' in parts)} of a prognostic model")
        if index and set(parts) - {"patients", "development", "external"}:
            what = "effect" if index.role == "treatment" else "validation"
            subjects.append(
                f"{what} of “{index.column or index.name}”{' across centers' * ('centers' in parts)}"
            )
        text = "; ".join(subjects) or "description of the patients"
        return text[0].upper() + text[1:]

    def own_flow(self, part: Part) -> Flow | None:
        """A part's flow of patients, where it is not that of the Patients chapter."""
        result = getattr(self.findings, part)
        flow = result.plan.flow if part == "development" else getattr(result, "flow", None)
        return None if flow == self.findings.patients.description.flow else flow

    @property
    def title(self) -> str:
        """The study's name, or else its subject."""
        return self.findings.origin.title or self.subject

    @property
    def credits(self) -> tuple[str, ...]:
        """Whose data these are, where they ship with Centerwise."""
        origin = self.findings.origin
        keys = dict.fromkeys(filter(None, (origin.example, origin.second_example)))
        return tuple(f"{EXAMPLES[key].title}. {EXAMPLES[key].credit}" for key in keys)

    def blocks(self, kind: type[Kind]) -> list[tuple[Chapter, Kind]]:
        """Every block of a kind with its chapter, in the order of their numbers."""
        return [
            (chapter, block)
            for late in (False, True)
            for chapter in self.chapters
            for block in blocks_of(chapter.appendix if late else chapter.body, kind)
        ]

    def record(self) -> dict[str, str]:
        """The provenance, line by line."""
        findings = self.findings
        origin, provenance, spec = findings.origin, findings.provenance, findings.specification
        seeds = [f"{spec.development.seed} for the model"] * bool(findings.development)
        seeds += [f"{spec.scan.seed} for the cutpoint"] * bool(findings.scan or spec.groups.data_driven)
        lines = {
            "Data": " ".join(self.credits) or ("Simulated." if origin.simulated else ""),
            "File": origin.file
            or ("Its name is withheld, as the centers' are." * (findings.coded and not origin.example)),
            "Rows": f"{provenance.rows:,}",
            "Data fingerprint": provenance.fingerprint,
            "Columns in the fingerprint": ", ".join(provenance.columns),
            "Second file": origin.second_file if findings.external else "",
            "Second file's fingerprint": provenance.second_fingerprint or "",
            "Seed": "; ".join(seeds) or "None is needed: nothing in this analysis is random.",
            "Computed": f"{provenance.created:%Y-%m-%d %H:%M} UTC",
            "Software": ", ".join(f"{name} {version}" for name, version in provenance.versions.items()),
        }
        return {label: text for label, text in lines.items() if text}


def saved_of(findings: Findings) -> Saved:
    """The specification that gives these findings again."""
    return Saved(
        parts=findings.parts,
        fingerprint=findings.provenance.fingerprint,
        reading=findings.origin.reading,
        coded_by=findings.origin.coded_by,
        specification=findings.specification,
    )


def script_of(findings: Findings) -> str:
    """The Python that gives these findings again."""
    return script(findings.parts, findings.specification, findings.origin)


def _is_technical(section: Section) -> bool:
    """The dashboard folds the baseline table and the model itself, but a paper cannot do without them."""
    return section.technical and not section.title.startswith(
        ("Baseline", "Coefficients", "Nomogram", "The full equation")
    )
