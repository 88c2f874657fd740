"""Merging a new card into one that a person has edited."""

import pytest
from huggingface_hub import ModelCard

from hf_icd import IcdWarning
from hf_icd.runtime.hub.cards import as_generated, merge_cards, with_metadata, with_source

pytestmark = pytest.mark.filterwarnings("error")

TEXT = '---\ntags:\n- a\n- b\nscore: {0}\n---\n\n# Title\n\nsource = "."\n\nMAP {0}\n\nLast words.\n'
FIRST, SECOND, THIRD = (as_generated(TEXT.format(score)) for score in (0.1, 0.2, 0.3))


def visible(card):
    return [line for line in card.splitlines() if line and not line.startswith("<!--")]


@pytest.mark.parametrize(
    "edit",
    [
        lambda card: card,
        lambda card: card + "A line at the very end.\n",
        lambda card: card.replace("# Title", "# Mine\n\n```\nx\n\n\nx\n```\n\nTwice.\n\nTwice."),
        lambda card: card.replace("Last words.", ""),
        lambda card: card.replace("Last words.", "Last words. And mine."),
        lambda card: card.replace("---\n\n", "license: mit # ask first\n---\n\n"),
        lambda card: card.replace("- b", "- b\n- c"),
        lambda card: card.replace("tags:\n- a\n- b", "tags: [a, b"),
        lambda card: card.replace("\n", "\r\n"),
        lambda card: with_source(card, "ana/coder").replace("ana/coder", ".") + "\n## Mine\n\nText: with a colon",
    ],
)
def test_an_edit_outlasts_two_new_cards(edit):
    assert visible(merge_cards(THIRD, merge_cards(SECOND, edit(FIRST)))) == visible(edit(THIRD))
    assert visible(merge_cards(edit(SECOND), FIRST)) == visible(edit(SECOND))


def test_metadata_that_was_only_laid_out_anew_is_no_edit():
    merged = merge_cards(SECOND, FIRST.replace("score: 0.1", "score:   0.10"))
    assert ModelCard(merged).data["score"] == 0.2


def test_an_edited_figure_is_kept_beside_the_new_one_with_a_warning():
    with pytest.warns(IcdWarning, match="generated anew"):
        merged = merge_cards(SECOND, FIRST.replace("MAP 0.1", "MAP 0.1, which is poor"))
    assert {"MAP 0.2", "MAP 0.1, which is poor"} <= set(visible(merged))


def test_an_edit_that_was_corrected_at_either_end_stays_corrected():
    mine = FIRST + "\nAks Ana.\n"
    there = merge_cards(mine, None)
    corrected = mine.replace("Aks", "Ask")
    assert visible(merge_cards(corrected, there)) == visible(corrected)
    assert visible(merge_cards(mine, merge_cards(mine, there.replace("Aks", "Ask")))) == visible(corrected)
    assert visible(merge_cards(mine, corrected, loaded_text=mine)) == visible(corrected)
    assert visible(merge_cards(corrected, mine, loaded_text=mine)) == visible(corrected)


def test_the_edits_of_two_models_are_both_kept():
    merged = merge_cards(SECOND + "\nAsk Eva.", merge_cards(FIRST + "\nAsk Ana.", None))
    assert {"Ask Ana.", "Ask Eva.", "MAP 0.2"} <= set(visible(merged))


def test_a_card_written_from_nothing_is_left_alone():
    with pytest.warns(IcdWarning, match="not a generated card"):
        assert merge_cards(FIRST, "# Mine\n") == "# Mine\n"
    assert merge_cards(None, "# Mine\n") == "# Mine\n"


def test_the_licence_of_a_new_repository_is_kept():
    assert ModelCard(merge_cards(FIRST, "---\nlicense: mit\n---\n")).data.license == "mit"


def test_a_model_without_a_card_does_not_take_over_figures():
    assert visible(merge_cards(None, FIRST + "\nAsk Ana.")) == ["Ask Ana."]


def test_metadata_is_set_as_an_edit():
    card = ModelCard(merge_cards(SECOND, with_metadata(FIRST, {"tags": "c", "license": "mit"})))
    assert (card.data.tags, card.data.license, card.data["score"]) == (["a", "b", "c"], "mit", 0.2)
