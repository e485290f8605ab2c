"""A name as Praat draws it, in plain text: `decoded`."""

import re

# Each entry is the two characters after a backslash, the symbol that Praat gives them, and a space.
_ENTRIES = (
    "!d¡ \" \" \"l“ \"p″ \"r” # # $ $ % % & & '1ˈ '2ˌ '^\u0301 'a' 'p′ +-± +v\u031f --– ->→ "
    "-^\u0304 -m− -v\u0320 ..⋯ .3∴ .c· .fˑ /d∕ 0^\u030a 0v\u0325 3v\u0339 9-ʢ 9eʕ :-÷ "
    ":^\u0308 :fː :v\u0324 <-← <<« <=⇐ <>↔ <_≤ =/≠ =3≡ =>⇒ =~≅ >>» >_≥ ?-ʡ ?d¿ ?gʔ A\"Ä A'Á "
    "A;Ą A^Â A`À AeÆ AlΑ AoÅ At∀ A~Ã BeΒ C'Ć C,Ç C<Č CiΧ D-Đ D<Ď DeΔ Dv\u033b E\"Ë E'É E;Ę "
    "E<Ě E^Ê E`È EpΕ Er∃ EtΗ FIﬁ FLﬂ FiΦ G<Ǧ G^ʛ GaΓ I\"Ï I'Í I^Î I`Ì IoΙ KaΚ L/Ł LaΛ Lp£ "
    "MuΜ N'Ń N<Ň N^\u0306 NuΝ Nv\u032a N~Ñ O\"Ö O'Ó O.ʘ O/Ø O:Ő O^Ô O`Ò Oeɶ OmΩ OnΟ O|∅ O~Õ "
    "PiΠ PsΨ R<Ř RoΡ S'Ś S<Š SS§ SiΣ T(\u0318 T)\u0319 T<Ť TM™ T^\u031d TaΤ TeΘ ThÞ Tt⊥ "
    "Tv\u031e U\"Ü U'Ú U:Ű U^Û U`Ù UoŮ UpΥ Uv\u033a Vr√ XiΞ Y\"Ÿ Y'Ý Y=¥ Z!Ż Z'Ź Z<Ž ZeΖ [f[ "
    "]f] ^ ^ ^#⇑ ^9ˁ ^?ˀ ^Gᶭ ^Hʱ ^Mᵚ ^Nᵑ ^Yᶣ ^^\u0302 ^fᶠ ^gˠ ^hʰ ^jʲ ^lˡ ^mᵐ ^nⁿ ^sˢ ^wʷ "
    "^xˣ ^yʸ ^|↑ _ _ _#⇓ _u‿ _|↓ `^\u0300 a\"ä a'á a;ą a^â a_ª a`à abɒ aeæ alα an∧ aoå apʼ "
    "asɑ atɐ ayɒ a~ã b^ɓ bcʙ beβ bfβ bs\\ bu• c'ć c,ç c/¢ c<č c=⊂ ccɕ cfχ ciχ cl♣ cn\u031a "
    "co© ctɔ cu¤ cv\u031c d-đ d.ɖ d<ď d^ɗ dd∂ deδ dg° dhð di♦ e\"ë e'é e-ɘ e;ę e<ě e=∈ e^ê "
    "e`è efɛ epε eq⇔ erɜ etη eu€ f.ɽ f2ϕ f5❀ fdƒ ffɸ fhɾ fiφ g<ǧ g^ɠ gaγ gcɢ gfɣ gsɡ h-ħ h^ɦ "
    "hcʜ he♥ hjɧ hr˞ hsʊ htɥ i\"ï i'í i-ɨ i^î i`ì icɪ idɿ in∫ ioι irʅ j-ɟ j^ʄ jcʝ kaκ kbɞ "
    "l-ɬ l.ɭ l/ł laλ lcʟ li\u0361 lzɮ l~ɫ mjɱ mlɰ mtɯ muμ n'ń n.ɳ n<ň ncɴ ngŋ ni∩ njɲ no¬ "
    "nuν nv\u032f n~ñ o\"ö o'ó o+⊕ o-ɵ o/ø o2ϖ o:ő o^ô o_º o`ò oc∝ oeœ omω onο oo∞ or∨ ox⊗ "
    "o~õ pf☞ piπ psψ r.ɻ r<ř rcʀ re® rhɤ riʁ rlɺ roρ rtɹ s'ś s.ʂ s2ς s<š shʃ siσ sp♠ srɚ ssß "
    "su∑ swə t.ʈ t2ϑ t<ť tSʧ taτ teθ tfθ thþ tm™ tsʦ u\"ü u'ú u-ʉ u:ű u^û u`ù un_ uoů upυ "
    "uu∪ v^\u030c vsʋ vtʌ wtʍ x^\u033d xiξ xx× y\"ÿ y'ý ycʏ ytʎ z!ż z'ź z.ʐ z<ž zcʑ zeζ zhʒ "
    "|-ǂ |1ǀ |2ǁ |f| |v\u0329 ||¶ ~<\u0334 ~^\u0303 ~v\u0330 ~~≈ "
)
_SYMBOLS = {_ENTRIES[i : i + 2]: _ENTRIES[i + 2] for i in range(0, len(_ENTRIES), 4)}
_CODE = re.compile(r"\\s\{([^}]*)\}?|\\(..)")


def decoded(name: str) -> str:
    """Drop the marks for small letters, replace backslash trigraphs, and join the lines."""
    return re.sub(r"\s*[\r\n]\s*", " ", _CODE.sub(_plain, name))


def _plain(code: re.Match[str]) -> str:
    if code[1] is not None:
        return decoded(code[1])
    return _SYMBOLS.get(code[2], code[0])
