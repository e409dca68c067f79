"""Closed lists of English and Chinese words."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


STOP_WORDS = word_set("""
    a about above after again against all also am an and any anything are as at be because been
    before being below between both but by can cannot could did do does doing done down during each
    else ever few for from further had has have having he her here hers herself him himself his how
    i if im in into is it its itself just let me might more most much must my myself no nor not of
    off on once only or other our ours ourselves out over own really same shall she should so some
    something such than that the their theirs them themselves then there these they this those
    through to too u under until up ur us very was we were what when where whether which while who
    whom whose why will with would you your yours yourself yourselves
""")

CHINESE_STOP_CHARACTERS = frozenset(
    "的了着过吗呢吧啊呀哦嗯哈啦嘛么我你您他她它们这那哪什怎谁是在有和与也都就还很"
    "太个些一不没把被给对到得地之来去要会能可以里儿"
    "這們麼嗎個誰還沒給對來會裡兒與過著"
)

FILLER_WORDS = word_set("""
    afternoon ah aha alright amazing anytime appreciate appreciated aw awesome bye cheers cool
    course evening fine glad good goodbye got great ha haha hahaha hear hello help helpful helps hey
    hi hm hmm k kk later lmao lol lot lovely many morning nice night nope noted np oh ok okay omg
    perfect please pleasure problem right see sense makes sorry sounds sure thank thanks thx ty
    understood welcome well worries wow yay yeah yep yes yup
""")

CHINESE_FILLER = word_set("""
    好的 好吧 好滴 好嘞 谢谢 謝謝 多谢 感谢 收到 明白 知道 了解 再见 拜拜 晚安 早安 早上好
    晚上好 你好 您好 好 行 嗨 噢 喔
    不客气 别客气 不用谢 没问题 没关系 辛苦 可以 是的 对的 没错 不错 太好 太棒 嘿嘿 呵呵 记住 记下
""")

NEGATIONS = word_set("no not never nor neither none nobody nothing without cannot")
CHINESE_NEGATIONS = frozenset("不没沒别无無未")

# The stemmer cannot tell that "went" is "go". Forms that are also common words ("left") stay out.
IRREGULAR_FORMS = {
    form: base
    for base, *forms in (
        family.split("/")
        for family in word_set("""
            become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought
            catch/caught child/children/kid/kids choose/chose/chosen come/came draw/drew/drawn
            drink/drank drive/drove/driven eat/ate/eaten fall/fell/fallen feed/fed feel/felt
            fight/fought find/found fly/flew/flown foot/feet forget/forgot/forgotten get/got/gotten
            give/gave/given go/went/gone/goes grow/grew/grown hang/hung hear/heard hide/hid/hidden
            hold/held keep/kept know/knew/known lead/led learn/learnt lend/lent lose/lost make/made
            man/men mean/meant meet/met mouse/mice pay/paid ride/rode/ridden run/ran say/said
            see/saw/seen sell/sold send/sent sing/sang/sung sit/sat sleep/slept speak/spoke/spoken
            spend/spent stand/stood steal/stole/stolen swim/swam take/took/taken teach/taught
            tell/told think/thought throw/threw/thrown tooth/teeth wake/woke wear/wore/worn win/won
            woman/women write/wrote/written
            color/colour/colours favorite/favourite/favourites/fav/fave
            neighbor/neighbour/neighbours mother/mom/mum father/dad
        """)
    )
    for form in forms
}
