"""The kinds of model that are trained, and that an ensemble can hold. A new kind is one line here."""

from hf_icd.runtime.models.conv.modeling import CamlForIcdCoding, MvcForIcdCoding
from hf_icd.runtime.models.encoder.modeling import EncoderForIcdCoding
from hf_icd.runtime.models.evidence.modeling import EvidenceForIcdCoding

TRAINED_CLASSES = (EvidenceForIcdCoding, CamlForIcdCoding, MvcForIcdCoding, EncoderForIcdCoding)
