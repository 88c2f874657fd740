"""Turn the official lists, the descriptions and a pack's names into the terms that the guideline stage looks up."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice, product

from hf_icd.data.catalogs.index_entries import EXTERNAL_CAUSES, INDEX, NEOPLASMS, Entry, with_paths
from hf_icd.data.catalogs.terminology import Terminology
from hf_icd.runtime.guidelines.terms import Term, TermIndex, TermSource
from hf_icd.runtime.terminology.systems import ICD10CM
from hf_icd.runtime.terminology.tabular import FULL_LENGTH
from hf_icd.runtime.text.clinical.stems import WITHOUT, Stemming
from hf_icd.runtime.text.clinical.usage import Usage

Stems = tuple[str, ...]
Path = tuple[Entry, ...]

# How a note names each column of the neoplasm table.
_BEHAVIOURS = ("malignant neoplasm", "metastasis", "situ", "benign neoplasm", "uncertain neoplasm", "neoplasm")
_BRACKETS = re.compile(r"\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]")
_RESIDUAL = re.compile(r"\b(?:other )?specified(?: \w+)? NEC\b|^(?:other )?specified(?: (?:site|type|part|form))?$")
_FILLER = re.compile(
    r"\b(?:by (?:site|type|specified \w+|extent|part)|not (?:elsewhere classified|otherwise specified|specified\b[^,]*)"
    r"|unspecified (?:site|type|part|side|cause|organism|severity|behavior|form|origin|trimester)|encounter for"
    r"|(?:site|part|type|organism) unspecified|as the cause of diseases|specified as|meaning|NEC|NOS)\b",
    re.IGNORECASE,
)
_LINK = re.compile(r"\b(?:with|due to|in|complicat\w+|caus\w+|following|to|by|on|from)\b", re.IGNORECASE)
_PRESUMED = re.compile(r"(?:with|in)\b\s*(.*)")
_NO_TARGET = re.compile(r"^(?:also )?(?:condition|table of|categor|subcategor|index to|the |specific |external)", re.I)
_ANATOMICAL = "S"  # In this chapter an entry's middle levels only place its last in the body.
_MOST_WORDINGS = 12
_MOST_STEMS = 12
_MOST_CODES = 3  # For one set of stems.


class TermBuilder:
    def __init__(self, terminology: Terminology, usage: Usage) -> None:
        self.terminology, self.stemming = terminology, Stemming(usage)
        self._droppable = frozenset(self.stemming.of_name(usage.words.get("droppable", "")))
        self._modifiers = frozenset(self.stemming.of_name(usage.words.get("modifiers", "")))
        self._not_alone = frozenset(self.stemming.of_name(usage.words.get("not_alone", "")))
        sites = (entry for entry in terminology.lists.get(NEOPLASMS, ()) if entry.depth == 1 and entry.codes[0])
        named = (stems for entry in sites for stems in self._title_wordings(entry.title, False))
        self.sites = {stems[0] for stems in named if len(stems) == 1} - set(
            self.stemming.of_name(usage.words["no_sites"])
        )
        self._wordings = cache(self._title_wordings)
        self.descriptions = dict(terminology.tabular.descriptions[ICD10CM])
        for _, changes in sorted(terminology.changes.items()):
            self.descriptions |= {label: text for label, text in changes.items() if text}
        self._generic = frozenset(self.stemming.of_name(usage.words.get("named_after", "")))
        self._compounds = {
            frozenset(self.stemming.of_name(words.replace("+", ", "))): self.stemming.stem(words.replace("+", ""))
            for words in usage.listed("compounds")
        }
        self._abridged: dict[frozenset[str], list[str]] = defaultdict(list)
        self.optional: dict[str, set[str]] = defaultdict(set)
        self.links: dict[str, list[list[str]]] = defaultdict(list)

    def index(self, names: Mapping[str, Sequence[str]], frequencies: Mapping[str, int]) -> TermIndex:
        """Build the index. It fills `optional` and `links` too."""
        lists, added = self.terminology.lists, self._added_headings()
        terms = chain(
            self._named(names, TermSource.CLINICAL),
            self._named(added, TermSource.CLINICAL),
            self._indexed(lists.get(INDEX, ())),
            self._indexed(lists.get(EXTERNAL_CAUSES, ())),
            self._neoplasms(lists.get(NEOPLASMS, ())),
            self._titles(),
            self._named(self.terminology.tabular.terms.get(ICD10CM, {}), TermSource.INCLUSION),
            self._named(self.terminology.names, TermSource.INCLUSION),
        )
        by_stems: dict[frozenset[str], dict[str, tuple[TermSource, bool]]] = defaultdict(dict)
        for term in chain.from_iterable(map(self._with_shortened, terms)):
            said = {stem for stem in term.stems if not stem.startswith(WITHOUT)}
            if len(term.stems) <= _MOST_STEMS and not self._names_nothing(said):
                targets = by_stems[frozenset(term.stems)]
                targets[term.target] = min(targets.get(term.target, (term.source, True)), (term.source, term.has_link))
        for stems, labels in self._abridged.items():
            if (
                stems not in by_stems
                and len({label[:3] for label in labels}) == 1
                and not self._names_nothing({*stems})
            ):
                by_stems[stems] = {min(labels, key=len): (TermSource.SHORTENED, False)}
        counts = Counter(chain.from_iterable(by_stems))
        return TermIndex.of(
            Term(tuple(sorted(stems, key=lambda stem: (counts[stem], stem))), target, *targets[target])
            for stems, targets in by_stems.items()
            for target in {*_kept_targets(targets, frequencies), *(added.keys() & targets.keys())}
        )

    def _added_headings(self) -> dict[str, list[str]]:
        """Name the groups of codes that a later edition added. The addenda have no headings, and the index is older."""
        known, added = self.terminology.tabular.descriptions[ICD10CM], {}
        for year, changes in self.terminology.changes.items():
            catalog = self.terminology.catalog(year)
            for label in {label[:-1] for label in changes if label not in known} - known.keys():
                if len(catalog.descendants(label, ICD10CM)) > 1:
                    added[label] = [catalog.describe(label, ICD10CM)]
        return added

    def _names_nothing(self, said: set[str]) -> bool:
        """Tell "left knee" and "acute failure" from "heart failure"."""
        rest = said - self._modifiers
        return rest <= self.sites or (len(said) == 1 and said <= self._not_alone)

    def _with_shortened(self, term: Term) -> Iterator[Term]:
        """A note that doesn't say "without gangrene" or "traumatic" still means the code."""
        yield term
        short = tuple(stem for stem in term.stems if stem not in self._droppable and not stem.startswith(WITHOUT))
        is_plain = term.source == TermSource.INDEX and self._droppable.isdisjoint(term.stems)
        if len(short) < len(term.stems) and (len(short) > 1 or is_plain):
            yield term._replace(stems=short, source=max(term.source, TermSource.SHORTENED))
        named = frozenset(term.stems) - self._generic  # "Cubital tunnel"
        if (
            term.source == TermSource.CLINICAL
            and len(named) == len(term.stems) - 1
            and len(named - self._modifiers) > 1
        ):
            self._abridged[named].append(term.target)

    def _named(self, names: Mapping[str, Sequence[str]], source: TermSource) -> Iterator[Term]:
        for label, own in names.items():
            for name in own:
                if not re.search(r"classifiable|[A-Z]\d\d\b", name) or source == TermSource.CLINICAL:
                    yield from self._of_name(name, label, source)

    def _titles(self) -> Iterator[Term]:
        """A code that differs from its parent only by a side or an encounter is reached by going down."""
        for label, title in self.descriptions.items():
            has_heading = label[:-1].rstrip("X.") in self.descriptions
            is_detail = len(label) == FULL_LENGTH and (has_heading or label[-1] in "DS")
            if not (is_detail or re.search(r"\b(?:right|left)\b(?! (?:ventric|bundle|heart|upper q|lower q))", title)):
                yield from self._of_name(title.removesuffix(", initial encounter"), label, TermSource.TITLE)

    def _of_name(self, name: str, label: str, source: TermSource) -> Iterator[Term]:
        bare = _FILLER.sub(" ", _BRACKETS.sub(" ", name))
        if source != TermSource.CLINICAL and label[0] not in "VWXY":
            self.optional[label].update(self.stemming.of_name(" ".join(re.findall(r"\(([^()]*)\)", name))))
        for wording in [bare] if source == TermSource.CLINICAL else _alternatives(bare):
            yield Term(self.stemming.of_name(wording), label, source, bool(_LINK.search(wording)))

    def _indexed(self, entries: Iterable[Entry]) -> Iterator[Term]:
        paths = list(with_paths(entries))
        addresses = self._addresses(paths)
        above = {id(path[-2]) for path in paths if len(path) > 1}
        for path in paths:
            entry = path[-1]
            targets: list[tuple[str, TermSource]] = []
            coded = self._resolved(entry, addresses)
            if coded.codes[0]:
                targets.append(("+".join(filter(None, coded.codes)), TermSource.INDEX))
                self.optional[coded.codes[0]].update(self.stemming.of_name(" ".join(e.modifiers for e in path)))
                self._link(path, coded.codes[0], addresses)
                self._abridge(path, coded.codes[0])
            for text, source in ((entry.see, TermSource.SEE), (entry.see_also, TermSource.SEE_ALSO)):
                target = addresses.get(stems := self._address(text))
                if stems and not _NO_TARGET.match(text) and (target is None or id(target) in above):
                    targets.append((" ".join(sorted(stems)), source))
            if targets:
                has_link = any(_LINK.search(own.title) for own in path)
                for stems_of in self._path_stems(path):
                    yield from (Term(stems_of, target, source, has_link) for target, source in targets)

    def _abridge(self, path: Path, label: str) -> None:
        """A note says "cuboid fracture" for "Fracture, tarsal bone, cuboid", and "Osgood-Schlatter" for its disease."""
        if len(path) == 1 and "-" in path[0].title:
            for stems in self._path_stems(path):
                if len(named := frozenset(stems) - self._generic) == len(stems) - 1 > 1:
                    self._abridged[named].append(label)
        elif len(path) > 2 and label[0] in _ANATOMICAL and not any(_LINK.search(entry.title) for entry in path):
            last = set(self._wordings(path[-1].title, False)[0])
            if last - self._modifiers - self._not_alone and not any(stem.startswith(WITHOUT) for stem in last):
                for skipped in range(1, len(path) - 1):
                    for stems in self._path_stems(path[:skipped] + path[skipped + 1 :]):
                        self._abridged[frozenset(stems)].append(label)

    def _neoplasms(self, entries: Iterable[Entry]) -> Iterator[Term]:
        paths = list(with_paths(entries))
        addresses = self._addresses(paths)
        for path in paths:
            coded = self._resolved(path[-1], addresses)
            for behaviour, label in zip(_BEHAVIOURS, coded.codes, strict=True):
                if label:
                    self.optional[label].update(self.stemming.of_name(path[-1].modifiers))
                    for site in self._path_stems(path[1:]):
                        stems = tuple(dict.fromkeys((*self.stemming.of_name(behaviour), *site)))
                        yield Term(stems, label, TermSource.INDEX, True)

    def _link(self, path: Path, label: str, addresses: Mapping[frozenset[str], Entry]) -> None:
        """Keep "with" and "in", which presume a link (I.A.15). What is "not elsewhere classified" presumes none."""
        at = next((at for at in range(len(path) - 1, 0, -1) if _PRESUMED.match(path[at].title)), None)
        if at is None or any("NEC" in entry.title or "specified" in entry.title for entry in path[at:]):
            return
        head = self._resolved(path[at - 1], addresses).codes[0]
        if head and head != label:
            for partner in self._path_stems(path[at:]):
                if partner and [" ".join(partner), label] not in self.links[head]:
                    self.links[head].append([" ".join(partner), label])

    def _addresses(self, paths: Iterable[Path]) -> dict[frozenset[str], Entry]:
        """Give the stems by which a cross-reference may name an entry → that entry."""
        addresses: dict[frozenset[str], Entry] = {}
        for path in paths:
            for stems in self._path_stems(path):
                for key in (frozenset(stems), frozenset(stems) - self._droppable):
                    known = addresses.get(key)
                    if not key <= self._not_alone and (known is None or (not any(known.codes) and any(path[-1].codes))):
                        addresses[key] = path[-1]
        return addresses

    def _address(self, text: str) -> frozenset[str]:
        return frozenset(self.stemming.of_name(_FILLER.sub(" ", _RESIDUAL.sub("other", _BRACKETS.sub(" ", text)))))

    def _resolved(self, entry: Entry, addresses: Mapping[frozenset[str], Entry]) -> Entry:
        for _ in range(3):
            target = entry.see or entry.see_also
            if any(entry.codes) or not target or _NO_TARGET.match(target):
                break
            entry = addresses.get(self._address(target), entry)
        return entry

    def _path_stems(self, path: Path) -> Iterator[Stems]:
        """An entry under a bare "without" is denied."""
        levels, is_denied = [], False
        for entry in path:
            own = self._wordings(entry.title, not entry.depth)
            levels.append([tuple(WITHOUT + stem for stem in stems) for stems in own] if is_denied else own)
            is_denied = entry.title == "without"
        for wording in islice(product(*levels), _MOST_WORDINGS):
            stems = dict.fromkeys(chain.from_iterable(wording))
            for parts, whole in self._compounds.items():  # "Limb, lower"
                if stems.keys() >= parts:
                    stems = {stem: None for stem in (*stems, whole) if stem not in parts}
            yield tuple(stems)

    def _title_wordings(self, title: str, is_main: bool) -> list[Stems]:
        bare = _FILLER.sub(" ", _RESIDUAL.sub("other", _BRACKETS.sub(" ", title.partition("Note:")[0]))).strip()
        return list(dict.fromkeys(map(self.stemming.of_name, _alternatives(bare))))


def _alternatives(title: str) -> list[str]:
    """Give each way to say a title: "disease or syndrome of Barlow" has two."""
    parts = [part.strip() for part in title.split(", ") if part.strip()]
    if (
        len(parts) > 1 and " " not in parts[0] and len({part[:3].lower() for part in parts}) == 1
    ):  # "Paralysis, paralytic stroke"
        tail = parts[-1].partition(" ")[2]
        return [part if " " in part else f"{part} {tail}" for part in parts]
    listed = re.search(r"((?:[\w'-]+, )*[\w'-]+),? or ([\w'-]+)", title)
    if not listed:
        return [title]
    before, after = title[: listed.start()], title[listed.end() :]
    return [
        f"{before}{word}{rest}" for word in (*listed[1].split(", "), listed[2]) for rest in _alternatives(after)[:3]
    ]


def _kept_targets(targets: Mapping[str, tuple[TermSource, bool]], frequencies: Mapping[str, int]) -> list[str]:
    """Of the codes that the same words name, keep the likeliest few. A shortened term never rivals a whole one."""
    codes = [target for target, (source, _) in targets.items() if source < TermSource.SEE]
    whole = [target for target in codes if targets[target][0] < TermSource.SHORTENED] or codes
    whole.sort(key=lambda target: (targets[target][0], -frequencies.get(target, 0), target))
    whole = [next((other for other in whole if other.startswith(f"{target}+")), target) for target in whole]
    is_named = any(source == TermSource.CLINICAL for source, _ in targets.values())  # The pack's choice stands alone.
    return [*dict.fromkeys(whole[: 1 if is_named else _MOST_CODES]), *sorted(targets.keys() - codes)[:2]]
