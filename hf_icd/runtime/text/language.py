"""What the evidence coder knows about English and Spanish. The lists are model-written.

Entries are lower case and without accents (but ñ stays). An underscore joins the words of a phrase.
"""

from dataclasses import dataclass, field


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


@dataclass(frozen=True)
class Language:
    """Word lists for one language. The empty default gives language-neutral matching.

    Attributes:
        stop: words that no term needs.
        bridges: words that may stand between a cue and what it governs: "no *evidence of* fever".
        cues: kind → phrases. `evidence_scope` says what each kind does.
        filler: a pattern for the parts of a description that a note would not say.
        has_bare_lists: whether "no fever, chills, nausea" denies all three. Spanish would say "ni".
        graded: words whose number tells codes apart: "type 1".
        unspecified, other: patterns that mark the two kinds of residual code.
    """

    stop: frozenset[str] = frozenset()
    bridges: frozenset[str] = frozenset()
    cues: dict[str, frozenset[str]] = field(default_factory=dict)
    filler: str = "(?!)"
    unspecified: str = "(?!)"
    other: str = "(?!)"
    has_bare_lists: bool = False
    graded: frozenset[str] = frozenset()


ENGLISH = Language(
    stop=_words(
        """a all an and any are as at be been being by did do does due for from had has have he her him his in into is
        it its nor of on or s she that the their there these they this to using was were which who with"""
    ),
    bridges=_words(
        """also apparent associated clinical complain complains current definite evidence experienced findings further
        having history hx known medical obvious other past personal present presented previous prior report reported
        reveal show sign signs significant subsequently symptoms develop experience notice you"""
    ),
    cues={
        "negation": _words("no not without never neither nor absence_of free_of doesn_t didn_t w_o"),
        "denial": _words("denies denied deny denying negative_for neg_for if_you return_if watch_for"),
        "exclusion": _words("ruled_out excluded discarded"),
        "absence": _words("negative absent normal unremarkable"),
        "answer": _words("negative neg absent no none denied"),
        "marker": _words("alk cd20 coagulase egfr er gram hbeag her her2 neu node nodes pr receptor rh triple"),
        "prefix": _words("non"),
        "aside": _words("allergies allergy nkda"),
        "qualifier": _words(
            """abscess angina aura behavioral bleeding coma complication complications crisis esophagitis exacerbation
            gangrene hematuria hemorrhage myelopathy obstruction perforation psychotic radiculopathy residual
            retinopathy sciatica status tophus"""
        ),
        "inert": _words(
            """not_only no_change no_improvement without_improvement no_response not_improve not_respond no_doubt
            not_ruled_out not_be_ruled_out cannot_be_ruled_out not_been_ruled_out not_excluded not_be_excluded
            cannot_be_excluded not_been_excluded whether_or_not"""
        ),
        "turn": _words(
            """but however although though except yet whereas while despite because apart aside other_than presents
            reports reporting complains admits endorses shows showed revealed developed positive patient he she now"""
        ),
        "and": _words("and"),
        "or": _words("or"),
        "relative": _words(
            """mother father sister sisters brother brothers sibling siblings parents grandmother grandfather aunt
            uncle cousin daughter son wife husband mom dad"""
        ),
        "family": _words("family_history family_hx fhx fh_:"),
        "affected": _words("had has have with died diagnosed suffered suffers"),
        "whose": _words("in"),
        "escort": _words("by with to from per"),
        "informant": _words("noticed noted observed says said states stated brought refers referred"),
        "hypothesis": _words(
            "suspected suspicion suspicious possible probable rule_out differential suggestive versus risk if prevent"
        ),
        "history": _words("history previous prior ago former past hx"),
        "left": _words("left"),
        "right": _words("right"),
        "both": _words("bilateral bilaterally both"),
    },
    filler=r""",\ not\ \w+\b(?=,|$)
        |\b(?:without\b[^,]*|not\ (?:elsewhere\ classified|otherwise\ specified|specified\b[^,]*)|nos|nec
        |(?:of\ )?unspecified(?:\ (?:site|type|organism|part|side|cause|severity|behavior))?|(?:site|part)\ unspecified
        |other(?:\ specified)?|specified|uncomplicated|approach|initial\ encounter)\b""",
    unspecified=r"\b(?:unspecified|uncomplicated|without complications?)\b",
    other=r"\b(?:other|not elsewhere classified)\b",
    has_bare_lists=True,
    graded=_words("type stage grade"),
)

SPANISH = Language(
    stop=_words(
        """a al como con de debida debidas debido debidos del desde e el ella en entre era es esta este fue fueron ha
        habia han hacia la las le lo los mediante muy ni nivel o para por que se sobre son su sus u un una unas unos
        y"""
    ),
    bridges=_words(
        """antecedente antecedentes aprecia apreciaba apreciaban aprecian apreciandose apreciar apreciaron aprecio
        clinica datos detecta detectaron detecto evidencia evidenciar evidenciaron evidencio existe existen existia
        existian haber hallazgos hay historia hubo mostraba mostro muestra ningun ninguna objetiva objetivar
        objetivaron objetivo observa observaba observaban observan observandose observar observaron observo otra otras
        otro otros padece padecer presencia presenta presentaba presentado presentar presento referia refiere signos
        sintomas tener tenia tiene tuvo"""
    ),
    cues={
        "negation": _words("no sin nunca tampoco ni ausencia_de libre_de negativo_para negativa_para negativos_para"),
        "denial": _words(
            """niega negaba nego negando niegan se_descarta se_descarto se_descartaron descartandose acudir_si
            volver_si consultar_si"""
        ),
        "exclusion": _words("descartado descartada descartados descartadas"),
        "absence": _words("negativo negativa negativos negativas ausente ausentes normal normales"),
        "answer": _words("negativo negativa negativos negativas ausente ausentes"),
        "marker": _words("alk cd20 coagulasa egfr ganglios gram hbeag her her2 neu receptores rh triple"),
        "aside": _words("alergia alergias importancia interes relevancia relevantes medicos patologicos quirurgicos"),
        "inert": _words(
            """no_solo no_obstante sin_mejoria sin_respuesta sin_duda no_se_descarta no_se_descarto no_descartado
            no_descartada no_se_puede_descartar sin_poder_descartar sin_descartar"""
        ),
        "turn": _words(
            """pero aunque salvo excepto sino sin_embargo mientras pese pesar porque acude ingresa consulta presenta
            presentaba presento refiere referia muestra mostro positivo positiva paciente si"""
        ),
        "and": _words("y e"),
        "or": _words("o u"),
        "relative": _words(
            """madre padre padres hermano hermana hermanos hermanas abuelo abuela tio tia primo prima hijo hija esposo
            esposa marido"""
        ),
        "family": _words("antecedentes_familiares antecedente_familiar historia_familiar af_:"),
        "affected": _words(
            """con tuvo tiene tenia padece padecio padecia fallecio fallecido fallecida murio diagnosticado
            diagnosticada afecto afecta"""
        ),
        "whose": _words("en"),
        "escort": _words("por con segun"),
        "informant": _words("nota noto observa observo comenta cuenta trae personales"),
        "hypothesis": _words(
            "sospecha sospechando posible probable descartar diferencial sugestivo sugestiva riesgo profilaxis evitar"
        ),
        "history": _words("antecedente antecedentes historia previo previa hace antiguo antigua ex"),
        "left": _words("izquierdo izquierda izquierdos izquierdas izdo izda izq"),
        "right": _words("derecho derecha derechos derechas dcho dcha"),
        "both": _words("bilateral bilaterales ambos ambas"),
    },
    filler=r""",\ no\ \w+\b(?=,|$)
        |\b(?:sin\b[^,]*|no\ clasificad[oa]s?\ bajo\ otro\ concepto|neom|ncoc|abordaje|contacto\ inicial
        |(?:(?:localizacion|tipo|parte|organismo|microorganismo|lado|lateralidad|causa|comportamiento)\ )?
        no\ especificad[oa]s?|otr[oa]s?(?:\ tipos?)?|especificad[oa]s?|no\ complicad[oa])\b""",
    unspecified=r"\b(?:no especificad[oa]s?|sin complicaci\w+|sin especificar)\b",
    other=r"\b(?:otr[oa]s?)\b",
    graded=_words("tipo estadio grado"),
)

LANGUAGES = {"en": ENGLISH, "es": SPANISH}
