import zipfile

import pytest

from hf_icd.data.catalogs import code_lists
from hf_icd.data.catalogs.code_lists import read_catalog
from hf_icd.data.catalogs.shipped import builtin_catalog
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.catalog import Catalog

CM, PCS = "icd10cm", "icd10pcs"
TABULAR = """<ICD10CM.tabular><version>2031</version><chapter><section>
<diag><name>S01</name><desc>Wound of head</desc>
  <excludes1><note>graze (S00.-, T20-T25)</note><note>sugar (E08-E13 with .36)</note></excludes1>
  <sevenChrDef><extension char="A">initial encounter</extension><extension char="S">sequela</extension></sevenChrDef>
  <diag><name>S01.0</name><desc>Wound of scalp</desc><inclusionTerm><note>Cut scalp</note></inclusionTerm></diag>
</diag></section></chapter></ICD10CM.tabular>"""
INDEX = """<ICD10CM.index><letter>
<mainTerm><title>Gash, slash<nemod>(deep)</nemod></title><code>S01.-</code>
  <term level="1"><title>scalp</title><code>S01.0-</code></term></mainTerm>
<mainTerm><title>Scalping</title><see>Gash, scalp</see></mainTerm></letter></ICD10CM.index>"""
NEOPLASMS = """<ICD10CM.index><indexHeading><head col="2">Malignant Primary</head><head col="3">Benign</head>
<head col="4">Ca in situ</head></indexHeading><letter><mainTerm><title>Neoplasm</title><term><title>lip</title>
<cell col="2">C00.9</cell><cell col="3">D10.0</cell><cell col="4">-</cell></term></mainTerm></letter></ICD10CM.index>"""


def order_file(*rows):
    return "".join(f"{n:05} {code:7} 1 {text[:20]:60} {text}\r\n" for n, (code, text) in enumerate(rows, 1))


def write(folder, name, content, encoding="utf-8"):
    (folder / name).write_bytes(content.encode(encoding))
    return folder / name


@pytest.fixture
def release(tmp_path):
    with zipfile.ZipFile(tmp_path / "release.zip", "w") as archive:
        for name, content in {"t.xml": TABULAR, "i.xml": INDEX, "n.xml": NEOPLASMS, "manual.pdf": "%PDF"}.items():
            archive.writestr(name, content)
        archive.writestr("order_addenda.txt", "Add: nothing")
    return tmp_path / "release.zip"


def test_the_xml_release(release, tmp_path):
    catalog = read_catalog([release])
    assert catalog.edition == "ICD-10-CM 2031"
    assert list(catalog.descriptions[CM]) == ["S01", "S01.0", "S01.0XXA", "S01.0XXS"]
    assert catalog.describe("S01.0XXS", CM) == "Wound of scalp, sequela"
    assert catalog.excludes == {"S01": ["S00", "T20-T25", "E08-E13 ???36*"]}
    assert {label: set(names) for label, names in catalog.terms[CM].items()} == {
        "S01": {"Gash", "slash"},
        "S01.0": {"Cut scalp", "Gash scalp", "slash scalp", "Scalping"},
        "C00.9": {"malignant Neoplasm lip"},
        "D10.0": {"Benign Neoplasm lip"},
    }
    zipfile.ZipFile(release).extractall(tmp_path / "unpacked")
    assert read_catalog([tmp_path / "unpacked"]) == catalog


def test_order_files_tell_their_own_system(tmp_path):
    diagnoses = write(tmp_path, "a_2031.txt", order_file(("B020", "Zoster encephalitis, a long description")))
    procedures = write(tmp_path, "b.txt", order_file(("0270346", "Dilation"), ("B020ZZZ", "CT of brain")))
    assert read_catalog([diagnoses, procedures], "en", (CM, PCS)).descriptions == {
        CM: {"B02.0": "Zoster encephalitis, a long description"},
        PCS: {"0270346": "Dilation", "B020ZZZ": "CT of brain"},
    }
    with pytest.raises(IcdError, match=r"b\.txt holds no icd10cm codes"):
        read_catalog([procedures])


@pytest.mark.parametrize(("language", "expected"), [("es", "Fiebre, no especificada"), ("en", "Fever, unspecified")])
def test_codiesp_lists(tiny_corpus, language, expected):
    assert read_catalog([tiny_corpus / "codiesp_codes"], language).describe("R50.9", CM) == expected


def test_an_english_list_gives_a_spanish_catalogue_only_names(release):
    spanish = Catalog({CM: {"S01.0": "Herida"}}, "mine")
    catalog = read_catalog([release], "es", default=spanish, default_language="es")
    assert (catalog.descriptions, catalog.edition) == (spanish.descriptions, "mine")
    assert {"Wound of scalp", "Scalping"} < set(catalog.terms[CM]["S01.0"])
    assert read_catalog([release], "es", default=Catalog({CM: {"I10": "x"}})).billable("I10", CM) is None


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("code,description\nE11.9,Azúcar\nE11.9,DM\n", "utf-8"),
        ("Lista\r\n\r\n Código ;Descripción;Sinónimo\r\ne119;Azúcar;DM\r\n", "cp1252"),
        ("ICD-10\tName\tTerm\nE11.9\tAzúcar\tDM\n", "utf-16"),
        ("code,name,term\nE11.9,\x1b[32mAzúcar\x1b[0m,DM\n", "utf-8"),
    ],
)
def test_a_table_of_descriptions_replaces_the_default(tmp_path, content, encoding):
    catalog = read_catalog([write(tmp_path, "mine.csv", content, encoding)], default=Catalog({CM: {"I10": "x"}}))
    assert (catalog.descriptions, catalog.terms) == ({CM: {"E11.9": "Azúcar"}}, {CM: {"E11.9": ["DM"]}})


def test_a_table_of_terms_adds_to_the_default(tmp_path):
    table = write(tmp_path, "mine.csv", "code,term\nI10,raised BP\n")
    catalog = read_catalog([table], default=Catalog({CM: {"I10": "Hypertension", "R05": "Cough"}}))
    assert (len(catalog.descriptions[CM]), catalog.terms) == (2, {CM: {"I10": ["raised BP"]}})
    assert read_catalog([table]).describe("I10", CM) == "raised BP"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "x,y\nI10,high\n", "needs a header"),
        ("a.csv", "code,term\nI10,high\n,low\n", "row 3 has no code"),
        ("a.xml", "<ICD10CM.index>", "not well-formed"),
        ("a.xml", "<html/>", "not an official ICD-10-CM"),
        ("a.zip", "text", "damaged"),
        ("a.txt", order_file(("I10", "Hypertension")) + "00002 I1", "line 2"),
    ],
)
def test_bad_files_are_named(tmp_path, name, content, message):
    with pytest.raises(IcdError, match=f"{name}.*{message}"):
        read_catalog([write(tmp_path, name, content)])


def test_missing_and_huge_files(release, tmp_path, monkeypatch):
    with pytest.raises(IcdError, match=r"nowhere\.csv"):
        read_catalog([tmp_path / "nowhere.csv"])
    monkeypatch.setattr(code_lists, "MAX_BYTES", 100)
    with pytest.raises(IcdError, match="may have 100"):
        read_catalog([release])


def test_the_built_in_catalogue():
    catalog = builtin_catalog()
    assert [catalog.billable(label, CM) for label in ("I10", "E11", "S72.001", "S72.001A")] == [
        True,
        False,
        False,
        True,
    ]
    assert "E10" in catalog.excludes["E11"]


def test_the_2017_xml_and_order_file_list_the_same_final_codes(real_corpus):
    files = [real_corpus / f"icd10cm_2017_{kind}.zip" for kind in ("xml", "order")]
    if not all(file.exists() for file in files):
        pytest.skip("needs the ICD-10-CM 2017 archives in HF_ICD_DATA_DIR")
    xml, order = (read_catalog([file]) for file in files)
    final = [{label for label in each.descriptions[CM] if each.billable(label, CM)} for each in (xml, order)]
    assert final[0] == final[1]
    assert len(final[0]) == 71_486
