"""The kinds of model that are trained, and that an ensemble can hold. A new kind is one line here."""

from .modeling_conv import CamlForIcdCoding, MvcForIcdCoding
from .modeling_encoder import EncoderForIcdCoding
from .modeling_evidence import EvidenceForIcdCoding

TRAINED_CLASSES = (EvidenceForIcdCoding, CamlForIcdCoding, MvcForIcdCoding, EncoderForIcdCoding)
