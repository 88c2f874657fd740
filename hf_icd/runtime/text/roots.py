"""Greek and Latin word parts, so that "nephrectomy" and "gonalgia" can match descriptions in plain words.

The table is model-written. Parts are spelled as `respell` leaves them, which makes one table serve both languages.
"""

import re
from functools import lru_cache

# parts | English | Spanish
_ROOTS = """
abdomin celi lapar | abdomen | abdomen
adenopat linfaden ganglion | lymph nodes | ganglios linfático
adrenal suprarenal | adrenal gland | glándula suprarrenal
amigdal tonsil | tonsil | amígdala
angi vascul | vessel | vaso
apendic | appendix | apéndice
arteri | artery | arteria
artr articul | joint | articulación
blefar palpebr | eyelid | párpado
bronc bronci | bronchus | bronquio
calicial piel pielic | renal pelvis | pelvis renal
cardi miocard | heart | corazón
cefal | head | cabeza
ceil labial | lip | labio
cerat | cornea | córnea
cerebr encefal | brain | cerebro
cervic | neck | cuello
cist vesic | bladder | vejiga
colecist | gallbladder | vesícula biliar
colangi coledoc | bile duct | conducto biliar
colect colon colost hemicolect sigmoid | colon | colon
colp vagin | vagina | vagina
condr | cartilage | cartílago
costal | rib | costilla
cox | hip | cadera
crane crani | skull | cráneo
cutane dermat dermic | skin | piel
dactil digital | finger | dedo
dental odont | tooth | diente
duoden | duodenum | duodeno
enter intestin | intestine | intestino
esofag | esophagus | esófago
esplen splen | spleen | bazo
espondil spondil vertebr raci | vertebra spine | vértebra columna
estomat stomat bucal oral intraoral | mouth | boca
facial | face | cara
faring | pharynx | faringe
femoral | femur | fémur
fleb venos venous | vein | vena
gastr | stomach | estómago
gingiv | gum | encía
glos lingual | tongue | lengua
gonalg gonartr | knee | rodilla
hepat | liver | hígado
hister uterin metror | uterus | útero
ileal ileost ileoc | ileum | íleon
inguinal | groin | ingle
ieiun jejun | jejunum | yeyuno
laring | larynx | laringe
lumb | low back | lumbar espalda
mamar mamo mast | breast | mama
mandibul | jaw | maxilar mandíbula
miel medular | spinal cord | médula espinal
mial miosit miopat muscul | muscle | músculo
nasal rin | nose | nariz
nefr renal | kidney | riñón
neum pneum pulmon lobect | lung | pulmón
neur | nerve | nervio
ocular oftalm intraocular | eye | ojo
ofor ovaric anexect | ovary | ovario
onic ungueal | nail | uña
orci testic | testis | testículo
oste oseo osea oseus intraose | bone | hueso
otal otit otic otor otos | ear | oído
pancrea | pancreas | páncreas
pelvi | pelvis | pelvis
penean penil falo | penis | pene
periton | peritoneum | peritoneo
pleur | pleura | pleura
proct rectal | rectum | recto
prostat | prostate | próstata
retin | retina | retina
salping tubar | fallopian tube | trompa falopio
sial | salivary gland | glándula salival
tendin | tendon | tendón
tiroid | thyroid gland | glándula tiroides
torac | chest | tórax
trace traceal | trachea | tráquea
ureter | ureter | uréter
uretr | urethra | uretra
"""
_ENDINGS = """
algi odini | pain | dolor
blastom carcinom sarcom | malignant neoplasm | neoplasia maligna
centes | drainage | drenaje
desis | fusion | fusión
ectas | dilatation | dilatación
ectom | resection excision | resección escisión
liti | calculus | cálculo
litotom | extirpation | extirpación
litotri | fragmentation | fragmentación
megal | enlarged | hipertrofia
ostom | bypass drainage | derivación drenaje
pati | disorder disease | trastorno enfermedad
pexi | reposition | reposición
plasti | repair supplement | reparación suplemento
pleji plegi pares | paralysis | parálisis
rafi | repair | reparación
ragi | hemorrhage | hemorragia
scop | inspection endoscopic | inspección endoscópico
itis | inflammation | inflamación
"""
_COLUMNS = {"en": 1, "es": 2}
# Spellings that differ between languages and their variants: "haemorrhage", "hemorrhage", "hemorragia".
_RESPELLINGS = {"ph": "f", "th": "t", "ch": "c", "qu": "c", "k": "c", "y": "i", "ae": "e", "oe": "e", "rh": "r"}
_RESPELL = re.compile("|".join(_RESPELLINGS))
_DOUBLED = re.compile(r"(.)\1")


def respell(word: str) -> str:
    """Spell a folded word in a way that its cognates share."""
    return _DOUBLED.sub(r"\1", _RESPELL.sub(lambda match: _RESPELLINGS[match[0]], word))


@lru_cache(maxsize=4)
def _table(text: str, column: int) -> tuple[str, dict[str, str]]:
    rows = [line.split("|") for line in text.strip().splitlines()]
    meanings = {respell(part): row[column] for row in rows for part in row[0].split()}
    return "|".join(sorted(meanings, key=len, reverse=True)), meanings


def plain_words(word: str, language: str | None) -> str:
    """Say a folded word's parts plainly: `plain_words("gastralgia", "en")` has "stomach" and "pain"."""
    if language not in _COLUMNS:
        return ""
    (roots, of_root), (endings, of_ending) = (_table(text, _COLUMNS[language]) for text in (_ROOTS, _ENDINGS))
    spelled = respell(word)
    found = [of_root[root] for root in re.findall(rf"(?:^|(?<=...o)|(?<=intra)|(?<=peri)|(?<=para))({roots})", spelled)]
    ending = re.search(rf"({endings})[a-z]{{0,4}}$", spelled)
    return " ".join([*found, of_ending[ending[1]] if ending else ""])
