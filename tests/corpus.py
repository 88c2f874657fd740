"""A tiny corpus in CodiEsp's layout, made of sentences written for these tests."""

import random
import zipfile

# code, Spanish mention, English mention, Spanish description, English description
DIAGNOSES = [
    ("i10", "hipertensión", "hypertension", "Hipertensión esencial", "Essential hypertension"),
    ("e11.9", "diabetes", "diabetes", "Diabetes mellitus tipo 2", "Type 2 diabetes mellitus"),
    ("j18.9", "neumonía", "pneumonia", "Neumonía, no especificada", "Pneumonia, unspecified"),
    ("r50.9", "fiebre", "fever", "Fiebre, no especificada", "Fever, unspecified"),
    ("j45.909", "asma", "asthma", "Asma, sin complicaciones", "Asthma, uncomplicated"),
    ("b02.0", "encefalitis", "encephalitis", "Encefalitis por zóster", "Zoster encephalitis"),
]
PROCEDURES = [
    ("0270", "angioplastia", "angioplasty", "", ""),
    ("3e03329", "antibiótico", "antibiotic", "Introducción de antibiótico en vena", "Antibiotic into a vein"),
    ("b020", "tomografía", "tomography", "", ""),
]
UNUSED_PROCEDURES = [
    ("02703ZZ", "Dilatación de arteria coronaria, abordaje percutáneo", "Dilation of Coronary Artery, Percutaneous"),
    ("02700ZZ", "Dilatación de arteria coronaria, abordaje abierto", "Dilation of Coronary Artery, Open"),
    ("B020ZZZ", "Tomografía de cerebro", "Tomography of Brain"),
]
OPENINGS = [
    ("Acude a la consulta por la mañana.", "Comes to the clinic in the morning."),
    ("Ingresa desde su domicilio.", "Is admitted from home."),
    ("Vive con su familia en el pueblo.", "Lives with family in the village."),
]
FRAMES = [("Presenta {} desde ayer.", "Has {} since yesterday."), ("Consta {}.", "The chart lists {}.")]
SIZES = {"train": 48, "dev": 12, "test": 8, "background": 4}


def write_corpus(folder):
    """Write the unpacked corpus and code lists, and give the folder."""
    generator = random.Random(0)
    for split, size in SIZES.items():
        files = {f"{split}{letter}.tsv": "" for letter in "DPX" if split != "background"}
        for number in range(size):
            name = f"{split}-{number:02}"
            spanish, english = generator.choice(OPENINGS)
            findings = [("D", "DIAGNOSTICO", row) for row in generator.sample(DIAGNOSES, 2)]
            findings += [("P", "PROCEDIMIENTO", row) for row in generator.sample(PROCEDURES, int(number % 4 > 0))]
            for letter, kind, (code, mention, translation, *_) in findings:
                frame, english_frame = generator.choice(FRAMES)
                start = len(spanish) + 1 + frame.index("{")
                spanish += " " + frame.format(mention)
                english += " " + english_frame.format(translation)
                if split != "background":
                    files[f"{split}{letter}.tsv"] += f"{name}\t{code}\n"
                    files[f"{split}X.tsv"] += f"{name}\t{kind}\t{code}\t{mention}\t{start} {start + len(mention)}\n"
            files |= {f"text_files/{name}.txt": spanish, f"text_files_en/{name}.txt": english}
        _write(folder / "final_dataset_v4_to_publish" / split, files)
    lists = {
        "codiesp-D_codes.tsv": [(row[0].upper(), *row[3:]) for row in DIAGNOSES],
        "codiesp-P_codes.tsv": [(row[0].upper(), *row[3:]) for row in PROCEDURES] + UNUSED_PROCEDURES,
    }
    _write(folder / "codiesp_codes", {name: "".join("\t".join(r) + "\n" for r in rows) for name, rows in lists.items()})
    return folder


def pack_corpus(source, folder):
    """Zip an unpacked corpus as Zenodo has it, stray members included."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, inner in (("codiesp.zip", "final_dataset_v4_to_publish"), ("codiesp_codes.zip", "codiesp_codes")):
        with zipfile.ZipFile(folder / name, "w") as archive:
            archive.writestr(f"__MACOSX/{inner}/._notes.txt", b"\x00\x05\xff")
            for path in sorted((source / inner).rglob("*.*")):
                archive.write(path, path.relative_to(source))
    return folder


def _write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
