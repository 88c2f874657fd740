"""When each rule runs. A new rule is one file and one line here."""

from hf_icd.runtime.guidelines.rules.combinations import apply_combinations, complete_sepsis
from hf_icd.runtime.guidelines.rules.companions import propose_parts, settle_companions
from hf_icd.runtime.guidelines.rules.diabetes import drop_uncomplicated, settle_type
from hf_icd.runtime.guidelines.rules.drugs import propose_drugs, settle_drugs
from hf_icd.runtime.guidelines.rules.edits import apply_edits
from hf_icd.runtime.guidelines.rules.exclusions import apply_excludes1
from hf_icd.runtime.guidelines.rules.history import apply_history
from hf_icd.runtime.guidelines.rules.hypertension import combine_hypertension
from hf_icd.runtime.guidelines.rules.injuries import apply_injuries, settle_fractures
from hf_icd.runtime.guidelines.rules.links import apply_links
from hf_icd.runtime.guidelines.rules.measures import apply_measures
from hf_icd.runtime.guidelines.rules.neoplasms import propose_metastases, settle_neoplasms
from hf_icd.runtime.guidelines.rules.newborn import apply_newborn
from hf_icd.runtime.guidelines.rules.obstetrics import apply_obstetrics
from hf_icd.runtime.guidelines.rules.operated import drop_operated
from hf_icd.runtime.guidelines.rules.stated import propose_stated
from hf_icd.runtime.guidelines.rules.status import apply_status
from hf_icd.runtime.guidelines.rules.stroke import apply_sequelae
from hf_icd.runtime.guidelines.rules.symptoms import drop_integral
from hf_icd.runtime.guidelines.rules.vague import absorb_vague, drop_vague

# These see every finding, before any is believed.
BEFORE_WEIGHING = (
    apply_status,
    propose_metastases,
    apply_history,
    settle_fractures,
    propose_parts,
    propose_stated,
    drop_operated,
    propose_drugs,
    absorb_vague,
    apply_edits,
)
# These see which problems are believed.
AFTER_WEIGHING = (
    settle_type,
    settle_neoplasms,
    apply_sequelae,
    complete_sepsis,
    apply_combinations,
    drop_vague,
    apply_links,
    drop_uncomplicated,
    combine_hypertension,
    apply_obstetrics,
    apply_newborn,
    apply_injuries,
    settle_drugs,
    settle_companions,
    drop_integral,
    apply_excludes1,
    apply_measures,
    apply_edits,
)
