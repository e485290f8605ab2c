"""How a file's marks are read, what the user is told of it, and how forms are printed."""

import json
import random
import unicodedata

import pytest
from conftest import ROOT

import phonolearn
from phonolearn import InputError
from phonolearn.formats.models import read_model
from phonolearn.formats.reader import Reader
from phonolearn.phonology import ipa
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import infer_spelling

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")


class File:
    """Some forms, parted by commas, read as one file."""

    def __init__(self, text, chart=None, **options):
        self.forms, self.notes = text.split(", "), []
        self.spelling = infer_spelling(self.forms, chart or {}, note=self.notes.append, **options)
        self.inventory = build_inventory(
            self.spelling, [symbol for form in self.forms for symbol in self.read(form)]
        )

    def read(self, form):
        return list(sum(self.spelling.read(form).morphs, ()))

    def printed(self, form):
        inventory = self.inventory.extended(self.read(form))
        return inventory.spell(inventory.number(self.read(form)), "")

    def has(self, symbol, features):
        row = self.inventory.values[self.inventory.find(symbol)]
        return all(row[self.inventory.column(f[1:])] == int(f[0] + "1") for f in features.split())


@pytest.mark.parametrize(
    ("text", "segments", "symbol", "features"),
    [
        ("vuz‿ave", "v u z a v e", "z", "-syllabic"),
        ("t‿sa", "t‿s a", "t‿s", "+delayedrelease -continuant"),
        ("bitⁿn̩", "b i tⁿ n̩", "tⁿ", "+nasalrelease -prenasal"),
        ("obᵐ", "o bᵐ", "bᵐ", "+nasalrelease"),
        ("aᵐba", "a ᵐb a", "ᵐb", "+prenasal"),
        ("aⁿdʒa", "a ⁿdʒ a", "ⁿdʒ", "+prenasal +strident"),
        ("siⁿ", "s iⁿ", "iⁿ", "+nasal"),
        ("kʰaʰpi", "kʰ a ʰp i", "ʰp", "+spread +early"),
        ("seᵈna", "s e ᵈn a", "ᵈn", "+nasal +early"),
        ("akˣa", "a kˣ a", "kˣ", "-continuant +delayedrelease"),
        ("d̠ʒa", "d̠ʒ a", "dʒ", "-continuant -retracted"),
        ("t̪ä", "t̪ ä", "ä", "-front -back +low"),
        ("kä, kæ", "k ä", "ä", "-front"),
        ("šä", "š ä", "ä", "+front"),
        ("að̞a", "a ð̞ a", "ð̞", "+approximant +sonorant"),
        ("ɹ̝a", "ɹ̝ a", "ɹ̝", "-sonorant +continuant"),
        ("n ɔʏ̯ n", "n ɔʏ̯ n", "ɔʏ̯", "+syllabic +back +offfront +offround"),
        ("p i̯e s", "p i̯e s", "i̯e", "+syllabic -high +offhigh +early"),
        ("k u̯ai̯", "k u̯ai̯", "u̯ai̯", "+syllabic +low +triphthong"),
        ("t oɪ̈", "t oɪ̈", "oɪ̈", "+back -offfront"),
        ("deⁱz", "d eⁱ z", "eⁱ", "+syllabic +diphthong +offhigh"),
        ("kᵘat", "k ᵘa t", "ᵘa", "+syllabic +low +early"),
        ("sɯᵝ", "s ɯᵝ", "ɯᵝ", "+labial -round"),
        ("ȵʅ²¹", "ȵ ʅ²¹", "ʅ²¹", "+syllabic +coronal +falling"),
        ("dʒǒ", "dʒ ǒ", "ǒ", "+rising"),
        ("kóꜜtó", "k ó t ꜜó", "ꜜó", "+downstep +hightone -stress"),
        ("ko↑tó", "k o t ꜛó", "ꜛó", "+upstep"),
        ("hanaꜜ", "h a n aꜜ", "aꜜ", "+falling"),
        ("²anden, be¹tala", "²a n d e n", "²a", "+stress +secondaccent -lowtone"),
        ("ŋa˧ˀ˥", "ŋ a˧ˀ˥", "a˧ˀ˥", "+rising +constricted"),
        ("pat | ai ‖, pa", "p a t a i", "i", "-diphthong"),
        ("S T R IY1 T S, DH AH0", "S T R IY1 T S", "IY1", "+stress +high +front"),
        ("CH OY2 S", "CH OY2 S", "OY2", "+secondary +diphthong"),
        ("sh ih1 p", "sh ih1 p", "sh", "+strident -anterior"),
        ("p e1 l o, k a n a1 l", "p e1 l o", "e1", "+stress -lowtone"),
        ("kan51, pa35", "k a51 n", "a51", "+hightone +falling -stress"),
        ("m a 3, m a 4", "m a3", "a3", "+midtone"),
        ("si6, si1", "s i6", "i6", "+tone6 -tone1"),
        ("k.oʊ.t, p.i.ts.a", "k oʊ t", "oʊ", "+diphthong"),
        ("o.a, pa.ta", "o a", "o", "-diphthong"),
        ("pat², pa, ta, ka, ma", "p a t", "a", "-lowtone"),
        ("pat†, pa, ta, ka, ma", "p a t", "a", "+low"),
        ("pá, pa", "p á", "á", "+stress +hightone"),
        ("pá, pà", "p á", "á", "-stress +hightone"),
        ("pá, pǎ", "p á", "á", "-stress +hightone"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_mark_joins_its_segment_and_gives_its_features(text, segments, symbol, features, form):
    file = File(unicodedata.normalize(form, text))
    assert file.read(file.forms[0]) == unicodedata.normalize(form, segments).split()
    assert file.has(symbol, features)


def test_every_letter_of_the_ipa_chart_has_features_of_its_own():
    letters = (
        "pbtdʈɖcɟkɡqɢʔmɱnɳɲŋɴʙrʀⱱɾɽɸβfvθðszʃʒʂʐçʝxɣχʁħʕhɦɬɮʋɹɻjɰlɭʎʟʘǀǃǂǁɓɗʄɠʛʍwɥʜʢʡɕʑɺɧ"
        "iyɨʉɯuɪʏʊeøɘɵɤoəɛœɜɞʌɔæɐaɶɑɒɿʅʮʯȶȡȵȴᴀᴇ"
    )
    assert len({row.tobytes() for row in File(" ".join(letters)).inventory.values}) == len(letters)


def test_complex_vowels_are_vowels_and_differ():
    vowels = "ai̯ au̯ a̯i i̯a u̯a ii̯ iː iau uai iai uau aɪə aʊə ãĩ̯ aːi̯ e̞i̯ ei̯"
    inventory = File(vowels).inventory
    assert inventory.plus("syllabic").all()
    assert len({row.tobytes() for row in inventory.values}) == len(vowels.split())
    assert inventory.find("ai") == inventory.find("a͡i̯") == inventory.find("aⁱ")


def test_a_canonical_name_is_its_own_name():
    rng, marks = random.Random(0), [*"ˈ²ꜜⁿʰᵊⁱˢᵈː˥͡", "̯", "̠", "̞", "̃", "̀"]
    for _ in range(20_000):
        if name := ipa.canonical("".join(rng.choices([*"aiutʃm", *marks], k=rng.randint(1, 5)))):
            assert ipa.canonical(name) == name


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("pa1ta", "--digits stress"),
        ("*pata", "unattested"),
        ("pat(a)", "optional sound"),
        ("paTa", "no capitals"),
        ("p\u0430ta", "cyrillic"),
        ("pa\u0353ta", r"U\+0353"),
        ("a|a", "click"),
        ("ːpa", "needs a letter"),
        ("pat͡", "tie bar"),
        ("ma˥ŋ˩", "syllabic consonant"),
    ],
)
def test_one_bad_form_is_refused_alone_and_for_its_cause(bad, cause):
    spelling = infer_spelling(["pata", "kita", "mo", "nu", bad], {})
    assert spelling.read("kita").morphs == (tuple("kita"),)
    with pytest.raises(InputError, match=cause):
        spelling.read(bad)


def test_digits_that_may_be_stress_or_tone_need_the_option():
    text = "pa1ta2, ki2ta1, mo1"
    with pytest.raises(InputError, match="--digits stress or --digits tone"):
        File(text)
    assert File(text, digits="stress").has("a2", "+secondary -lowtone")
    assert File(text, digits="tone").has("a2", "-stress +lowtone")


def test_the_user_says_what_an_acute_is():
    assert File("páta", acute="tone").has("á", "-stress +hightone")
    stressed = File("pátakà", acute="stress")
    assert stressed.has("á", "+stress -hightone") and stressed.has("à", "+secondary -lowtone")


def test_a_chart_overrules_arpabet_and_covers_each_stress_of_its_vowels():
    assert File("R IH1 K", {"R": {"coronal": -1}}).has("R", "-coronal +approximant")
    chart = {"K": {"syl": -1, "odd": -1}, "IH": {"syl": 1, "odd": 1}}
    file = File("K IH1 K IH0", chart)
    assert file.inventory.chart_only
    assert file.has("IH1", "+odd +stress") and file.has("IH0", "+odd -stress")


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("shama, ngoro, chiki", "sh, ch, ng"),
        ("shəʔa", "sh"),
        ("yama, aya", '"y"'),
        ("baat", "aa"),
        ("b aa t", "long vowel"),
        ("t'a", "apostrophe"),
        ("tʃa", "tʃ"),
        ("pá", "--acute"),
        ("pā", "macron"),
        ("pa55", "tones"),
        ("pa¹, ta³", "tones"),
        ("²pata, ta¹la", "word accent"),
        ("K AE1 T", "ARPAbet"),
        ("pat¹, pa, ta, ka", "pat¹"),
        ("mesz‿o", "linking"),
        ("↗pa", "intonation"),
        ("pata kita, mo, nu", "one word"),
        ("pata, kito", None),
        ("mɪshæp, pɒthəʊl, ɪngreɪn", None),
        ("lyn, ʒyst, tɥe", None),
        ("s h a, n g a", None),
        ("kaat, kaːt", None),
    ],
)
def test_a_guess_is_told_once_and_only_where_there_is_one(text, told):
    notes = File(text).notes
    assert [told in note for note in notes] == [True] if told else notes == []


@pytest.mark.parametrize(
    ("text", "new", "printed"),
    [
        ("ˈtalaˌwina, aˈtra, ˈplo, anˈta", "aplˈontˌa", "aˈplonˌta"),
        ("ˈsta, asˈta, isˈto, aˈsti", "ostˈo", "osˈto"),
        ("tˈala, atrˈa", "oˈtro", "otrˈo"),
        ("ˈa", "trˈa", "ˈtra"),
        ("man55ta21, pak3", "ta55mpa3n", "tam55pan3"),
        ("ma˥n, pa˩k", "tan˥", "ta˥n"),
        ("²tala, be¹tala", "t²ata", "²tata"),
    ],
)
def test_marks_are_printed_where_the_file_types_them(text, new, printed):
    file = File(text)
    assert list(map(file.printed, file.forms)) == file.forms
    assert file.printed(new) == printed


def test_a_mark_at_a_morpheme_boundary_says_nothing_of_onsets():
    file = File("ˈpan, pan-ˈi, tan-ˈi, ton-ˈi")
    assert [file.printed("pan-ˈi"), file.printed("tonˈan")] == ["panˈi", "toˈnan"]


def test_any_printed_form_reads_back():
    file, rng = File("ˈtan55ˌtra21, asˈta3, ꜜna5n"), random.Random(0)
    for _ in range(500):
        form = tuple(rng.choices(range(len(file.inventory)), k=rng.randint(1, 7)))
        for separator in (" ", ""):
            assert file.inventory.number(file.read(file.inventory.spell(form, separator))) == form


@pytest.mark.parametrize(
    ("text", "item", "segments"),
    [
        ("tʃ aa t, m ai", "maitʃaa", "m ai tʃ aa"),
        ("p a i, t a", "ai", "a i"),
        ("tʃat", "tʃ a t", "tʃ a t"),
        ("t͡ʃat", "atʃ", "a tʃ"),
        ("t͡ʃ a t", "atʃ", "a tʃ"),
        ("t͡sa, atsa", "tsa", "t s a"),
        ("ˈpata", "pa'ta", "p a t ˈa"),
        ("SH IH1 P", "PIH1SH", "P IH1 SH"),
        ("p a55 n", "nap55", "n a55 p"),
    ],
)
def test_new_items_may_be_typed_in_another_way(text, item, segments):
    assert File(text).read(item) == segments.split()


@pytest.mark.parametrize(
    "words",
    [
        ["ˈpata", "aˈtra", "ˈtap"],
        ["pan55", "ta21", "nap35", "an21"],
        ["si6", "sa1", "is6"],
        ["²tala", "a¹ta", "ꜜlá"],
        ["S IH1 T", "T AH0 SH IY1", "NG IH1"],
        ["t aʊ̯ dⁿ", "ʰt ä", "t eⁱ"],
    ],
)
def test_a_saved_model_reads_and_prints_as_its_file_did(words, run, tmp_path):
    data, model = tmp_path / "words.txt", tmp_path / "model.json"
    data.write_text("\n".join(words), "utf-8")
    assert run("phonotactics", data, "--save", model)[0] == 0
    items = json.loads(run("predict", model, data, "--json")[1])["items"]
    assert [item["form"].replace(" ", "") for item in items] == [w.replace(" ", "") for w in words]


@pytest.mark.parametrize(("words", "symbol"), [(["pan55", "pa2"], "a55"), (["ꜜpá", "pá"], "ꜜá")])
def test_a_constraint_may_name_a_vowel_with_its_marks(words, symbol):
    result = phonolearn.inspect(*words, constraint=f"*p{symbol}")
    assert [sum(word.violations.values()) for word in result.words] == [1, 0]


def test_a_version_1_model_keeps_its_readings():
    inventory = read_model(Reader(), ROOT / "tests/models/lexicon-1.json").inventory
    assert inventory.spelling.read("az‿adⁿaʰt").morphs == (("a", "z‿a", "d", "ⁿaʰ", "t"),)
    wider = inventory.extended(["β̞", "ˈa"])
    assert not wider.plus("sonorant")[wider.find("β̞")]
    assert wider.spell(wider.number(["t", "ˈa"])) == "t ˈa"
