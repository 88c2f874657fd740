"""A small bilingual corpus, written for these tests, and notes that exercise every rule and feature of the coder."""

import random

# code | English description | Spanish description | what English notes say | what Spanish notes say
_CODES = """
B16.9 | Acute hepatitis B without coma | Hepatitis B aguda sin coma | hepatitis B | hepatitis B; VHB
B20 | Human immunodeficiency virus [HIV] disease | Enfermedad por virus de inmunodeficiencia [VIH] | HIV | VIH
B02.0 | Zoster encephalitis | Encefalitis por zóster | encephalitis | encefalitis
C50.911 | Malignant neoplasm of right breast | Neoplasia maligna de mama derecha | right breast cancer | cáncer de mama derecha
C50.912 | Malignant neoplasm of left breast | Neoplasia maligna de mama izquierda | left breast carcinoma | carcinoma de mama izquierda
C50.919 | Malignant neoplasm of unspecified breast | Neoplasia maligna de mama no especificada | breast cancer | cáncer de mama
C85.90 | Non-Hodgkin lymphoma, unspecified | Linfoma no Hodgkin, no especificado | non-Hodgkin lymphoma | linfoma no Hodgkin
C91.00 | Acute lymphoblastic leukemia | Leucemia linfoblástica aguda | ALL | LLA
D64.9 | Anemia, unspecified | Anemia, no especificada | anaemia; low hemoglobin | anemia; hemoglobina baja
E10.9 | Type 1 diabetes mellitus without complications | Diabetes mellitus tipo 1 sin complicaciones | type 1 diabetes | diabetes tipo 1
E11.22 | Type 2 diabetes mellitus with kidney disease | Diabetes mellitus tipo 2 con enfermedad renal | diabetic nephropathy | nefropatía diabética
E11.9 | Type 2 diabetes mellitus without complications | Diabetes mellitus tipo 2 sin complicaciones | diabetes; type II diabetes | diabetes; DM2
G43.009 | Migraine without aura | Migraña sin aura | migraine without aura | migraña sin aura
G43.109 | Migraine with aura | Migraña con aura | migraine with aura | migraña con aura
I10 | Essential (primary) hypertension | Hipertensión esencial (primaria) | hypertension; HTN; high pressure | hipertensión; HTA
J18.9 | Pneumonia, unspecified organism | Neumonía, microorganismo no especificado | pneumonia; lobar pneumonia | neumonía; neumonía lobar
J44.1 | Obstructive pulmonary disease with exacerbation | Enfermedad pulmonar obstructiva con exacerbación | COPD exacerbation | EPOC agudizada
J44.9 | Chronic obstructive pulmonary disease, unspecified | Enfermedad pulmonar obstructiva crónica | COPD | EPOC
J45.909 | Unspecified asthma, uncomplicated | Asma no especificada, sin complicaciones | asthma; chronic asthma | asma; asma crónica
K29.70 | Gastritis, unspecified | Gastritis, no especificada | gastritis | gastritis
K35.80 | Unspecified acute appendicitis | Apendicitis aguda no especificada | acute appendicitis | apendicitis aguda
K37 | Unspecified appendicitis | Apendicitis no especificada | appendicitis | apendicitis
M10.9 | Gout, unspecified | Gota, no especificada | gout; podagra | gota; podagra
M17.0 | Bilateral osteoarthritis of knee | Artrosis bilateral de rodilla | osteoarthritis of both knees | artrosis de ambas rodillas
M25.561 | Pain in right knee | Dolor en rodilla derecha | right knee pain | gonalgia derecha
M25.562 | Pain in left knee | Dolor en rodilla izquierda | pain in the left knee | dolor de rodilla izquierda
M25.569 | Pain in unspecified knee | Dolor en rodilla no especificada | knee pain | gonalgia
N18.30 | Chronic kidney disease, stage 3 | Enfermedad renal crónica, estadio 3 | CKD stage 3 | enfermedad renal estadio 3
N18.4 | Chronic kidney disease, stage 4 | Enfermedad renal crónica, estadio 4 | kidney disease stage IV | enfermedad renal estadio IV
N20.0 | Calculus of kidney | Cálculo del riñón | renal stone; nephrolithiasis | litiasis renal; nefrolitiasis
R05 | Cough | Tos | cough; dry cough | tos; tos seca
R05.1 | Acute cough | Tos aguda | |
R07.89 | Other chest pain | Otros tipos de dolor torácico | chest tightness | opresión torácica
R07.9 | Chest pain, unspecified | Dolor torácico, no especificado | chest pain | dolor torácico
R11.0 | Nausea | Náuseas | nausea | náuseas
R50.9 | Fever, unspecified | Fiebre, no especificada | fever; pyrexia | fiebre; hipertermia
R52 | Pain, unspecified | Dolor, no especificado | pain | dolor
S72.001 | Fracture of neck of right femur | Fractura de cuello de fémur derecho | right hip fracture | fractura de cadera derecha
S72.001A | Fracture of neck of right femur, initial encounter | Fractura de cuello de fémur derecho, contacto inicial | |
S72.001D | Fracture of neck of right femur, later encounter | Fractura de cuello de fémur derecho, contacto sucesivo | |
S72.002A | Fracture of neck of left femur, initial encounter | Fractura de cuello de fémur izquierdo, contacto inicial | |
Z80.3 | Family history of malignant neoplasm of breast | Historia familiar de neoplasia maligna de mama | family history of breast cancer | antecedentes familiares de cáncer de mama
Z83.3 | Family history of diabetes mellitus | Historia familiar de diabetes mellitus | |
0DTJ0ZZ | Resection of Appendix, Open Approach | Resección de apéndice, abordaje abierto | appendectomy | apendicectomía
0DTJ4ZZ | Resection of Appendix, Endoscopic Approach | Resección de apéndice, abordaje endoscópico | |
0TB0 | | | kidney biopsy | biopsia renal
0TB00ZX | Excision of Right Kidney, Open Approach, Diagnostic | Escisión de riñón derecho, abordaje abierto, diagnóstico | |
0TB03ZX | Excision of Right Kidney, Percutaneous Approach, Diagnostic | Escisión de riñón derecho, abordaje percutáneo, diagnóstico | needle sampling | punción diagnóstica
0TB03ZZ | Excision of Right Kidney, Percutaneous Approach | Escisión de riñón derecho, abordaje percutáneo | |
0TB04ZX | Excision of Right Kidney, Endoscopic Approach, Diagnostic | Escisión de riñón derecho, abordaje endoscópico, diagnóstico | |
0TT00ZZ | Resection of Right Kidney, Open Approach | Resección de riñón derecho, abordaje abierto | right nephrectomy | nefrectomía derecha
0TT10ZZ | Resection of Left Kidney, Open Approach | Resección de riñón izquierdo, abordaje abierto | |
B020 | | | head tomography | tomografía craneal
B020ZZZ | Computerized Tomography of Brain | Tomografía computarizada de cerebro | |
"""  # noqa: E501
_ROWS = [[cell.strip() for cell in line.split("|")] for line in _CODES.strip().splitlines()]
_COLUMN = {"en": 1, "es": 2}
# A sentence, and whether its finding is coded.
_FRAMES = {
    "en": [
        *[(frame, True) for frame in ("Has {}.", "Admitted with {} today.", "History of {}.", "Plan: review {}.")],
        *[(frame, False) for frame in ("No {}.", "Her mother had {}.", "Possible {}.", "Scan for {} looks normal.")],
    ],
    "es": [
        *[(frame, True) for frame in ("Tiene {}.", "Ingresa por {} hoy.", "Antecedente de {}.", "Plan: revisar {}.")],
        *[(frame, False) for frame in ("Sin {}.", "Su madre tuvo {}.", "Posible {}.", "Estudio de {} normal.")],
    ],
}


def catalog_rows(language):
    return [(row[0], row[_COLUMN[language]]) for row in _ROWS if row[_COLUMN[language]]]


def records(language, count):
    """Give coded notes. Every fourth has no evidence, so that its phrases are mined."""
    generator, column = random.Random(0), _COLUMN[language] + 2
    named = [row for row in _ROWS if row[column]]
    notes = []
    for number in range(count):
        note = {"id": str(number), "text": "", "codes": [], "evidence": []}
        for place, row in enumerate(generator.sample(named, 5)):
            frame, is_coded = generator.choice(_FRAMES[language][: 4 if place < 3 else None])
            mention = generator.choice(row[column].split("; "))
            start = len(note["text"]) + frame.index("{")
            note["text"] += frame.format(mention) + " "
            if is_coded:
                note["codes"].append(row[0])
                spans = [{"start": start, "end": start + len(mention)}]
                note["evidence"] += [{"code": row[0], "spans": spans}] if number % 4 else []
        notes.append(note)
    return notes


_ENGLISH = [
    "Has asthma, gout and high pressure. Plan: review chronic asthma. The asthma is better, and asthma is stable.",
    "No fever or cough.",
    "No fever but a cough.",
    "No fever, nausea, cough, gout",
    "No fever, mild cough.",
    "No fever nor cough, gout.",
    "No known allergies, diabetes, asthma.",
    "No evidence of pneumonia. No treatment for her diabetes.",
    "No sharp central crushing chest pain.",
    "No fever since the long walk home last night, nausea or cough.",
    "Denies chest pain and nausea, has asthma.",
    "Return if you develop fever or chest pain.",
    "Non diabetic nephropathy. Non-Hodgkin lymphoma.",
    "Pneumonia was ruled out. Ruled out gout.",
    "Gout and pneumonia were ruled out.",
    "Pneumonia cannot be ruled out. No improvement of the cough.",
    "HIV negative, hepatitis B: no. Anemia looks normal.",
    "Breast cancer HER2 negative.",
    "Kidney biopsy negative. No appendectomy.",
    "COPD without exacerbation, hypertension, gout.",
    "Migraine without aura, asthma, gout or nausea.",
    "Denies:\n- chest pain\n- fever\n\nAsthma",
    "Denies:\n- nausea\n- fever\nExam: cough\nAsthma",
    "Patient denies any chest\npain, fever or cough.",
    "no fever\ncough\nnausea",
    "Her mother had breast cancer. Asthma.",
    "Her mother had breast cancer, gout, noticed a cough.",
    "Brought by his mother with fever.",
    "Has gout and breast cancer in her mother.",
    "Mother: breast cancer. Father diabetic. Gout.",
    "Family history of diabetes, but she has asthma. No family history, gout.",
    "FAMILY HISTORY:\nDiabetes\nBreast cancer\nSOCIAL HISTORY:\nGout",
    "Suspected pneumonia. Prior gout; history of nephrolithiasis.",
    "Type 1 diabetes. Diabetes type II. CKD stage 3a, then kidney disease stage IV.",
    "Pain in the left knee. Right knee pain. Osteoarthritis of both knees. Knee pain.",
    "Left hip fracture. Carcinoma of the left breast. Left nephrectomy.",
    "Acute appendicitis, endoscopic appendectomy. Percutaneous right kidney biopsy.",
    "Dry cough, lobar pneumonia and chronic asthma. Percutaneous diagnostic excision of the right kidney.",
    "Zoster encephalitis on head tomography of the brain.",
    "Neumonia, hipertension, anaemias and an astma. Gastralgia and gonalgia with a nephrolith.",
    "Knee ache and a renal calculus (podagra). Pyrexia 38.5 from E. coli.",
    "A man with ALL and hepatitis B. ALL OF THE COUGH IS GONE.",
    "The knee that he hurt while working in his big garden during one wet week last spring gives pain.",
    "Kidney " + " ".join(f"note{number}" for number in range(14)) + " calculus " + "item, " * 30 + "chest pain.",
    "Fever pain cough nausea gout asthma knee chest kidney breast diabetes type disease acute chronic right left.",
    "No fever? Gout! No cough! Asthma.",
    "Kough, nausea, astma, feuer, diabeetes, quest pain, phever, oencephalitis and a rhenal stone.",
    # Each of these steps over the limit of a rule.
    *(f"No fever {'today ' * count}, nausea or cough." for count in (4, 6, 8)),
    *(f"No {'very ' * count}fever." for count in (2, 3)),
    *(f"Denies:\nrash\nFever {'today ' * count}\nGout" for count in (7, 11)),
    *(f"{'x' * count} denies chest\npain or fever." for count in (20, 45)),
    "Gout. " + "They walk to town every morning. " * 400 + "Nausea. " + "So it goes on. " * 500 + "No fever. Asthma.",
]
_SPANISH = [
    "Tiene asma, gota y HTA. Plan: revisar asma crónica. El asma mejora, y el asma sigue estable.",
    "Niega asma",
    "Diabetes. Niega hipertensión, fiebre y asma, tiene gota.",
    "No refiere fiebre, tos ni náuseas.",
    "Sin fiebre pero con tos.",
    "Sin fiebre, náuseas, tos, gota",
    "Sin fiebre o tos.",
    "Sin antecedentes de diabetes, hipertensión, asma.",
    "Sin antecedentes de interés, gota, asma.",
    "No se observan signos de neumonía.",
    "Se descartó neumonía. Gota descartada.",
    "Gota y neumonía fueron descartadas.",
    "No se descarta neumonía. Sin mejoría de la tos.",
    "VIH negativo, hepatitis B negativa. Anemia con estudio normal.",
    "Cáncer de mama triple negativo.",
    "Biopsia renal negativa. Sin apendicectomía.",
    "Linfoma no Hodgkin. Migraña sin aura, asma.",
    "Niega:\n- dolor torácico\n- fiebre\n\nAsma",
    "Acudir si fiebre o dolor torácico.",
    "Madre con cáncer de mama. Asma.",
    "Su madre tuvo cáncer de mama, gota, comenta tos.",
    "Acude con su madre con fiebre.",
    "Tiene gota y cáncer de mama en su madre.",
    "Madre diabética, padre hipertenso.",
    "Antecedentes familiares:\nDiabetes\nCáncer de mama\nExploración:\nGota",
    "Sospecha de neumonía. Antigua gota; historia de nefrolitiasis.",
    "Diabetes tipo 1. Diabetes tipo II. DM2. Enfermedad renal crónica estadio 3a, luego estadio IV.",
    "Dolor de rodilla izquierda. Gonalgia derecha. Artrosis de ambas rodillas. Gonalgia.",
    "Fractura de cadera izquierda. Carcinoma de mama izda. Nefrectomía izquierda.",
    "Apendicitis aguda, apendicectomía endoscópica. Biopsia renal derecha percutánea.",
    "Tos seca, neumonía lobar y asma crónica. Escisión percutánea diagnóstica de riñón derecho.",
    "Encefalitis por zóster en la tomografía craneal.",
    "NEUMONIA, hipertencion, anemias y asmatico. Gastralgia y artralgia con migrana.",
    "La rodilla que se golpeó trabajando solo en su gran huerto durante cierta semana lluviosa causa dolor.",
    "Fiebre dolor tos náuseas gota asma rodilla riñón mama diabetes tipo enfermedad aguda crónica derecha.",
]
# For a language that has a stemmer and no word lists. Its model is trained on the English notes.
_FRENCH = [
    "Pas de fever. No cough.",
    "Hypertensions essentielles et pneumonies lobaires.",
    "Anémie, migraines avec aura, asthme et gastrite chronique.",
    "Diabète de type II. Sa mère a un cancer.",
]
NOTES = {"en": _ENGLISH, "es": _SPANISH, "fr": _FRENCH}
