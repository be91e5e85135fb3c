"""Small trials as a spreadsheet saves them in each language: the code page, column names and centers."""

import random

LANGUAGES = {
    "French": (
        "cp1252",
        "hôpital,âge,rechute,délai",
        "Béziers,Mâcon,Châlons,Rennes,Fréjus,Évreux,Québec,Dijon",
    ),
    "German": (
        "cp1252",
        "Klinik,Alter,Rezidiv,Überleben",
        "Münster,Tübingen,Fürth,Mainz,Meißen,Görlitz,Graz,Ulm",
    ),
    "Spanish": (
        "cp1252",
        "hospital,edad,recaída,días",
        "Cáceres,Ávila,Almería,Logroño,Vigo,Mérida,Alcañiz,Lugo",
    ),
    "Italian": (
        "cp1252",
        "ospedale,età,recidiva,giorni",
        "Paternò,Salò,Canicattì,Parma,Siena,Cuorgnè,Udine,Como",
    ),
    "Swedish": (
        "cp1252",
        "sjukhus,ålder,återfall,dagar",
        "Växjö,Örebro,Gävle,Borås,Falun,Luleå,Kalmar,Västerås",
    ),
    "Polish": (
        "cp1250",
        "szpital,wiek,wznowa,miesiące",
        "Płock,Elbląg,Słupsk,Zamość,Radom,Łomża,Tarnów,Kielce",
    ),
    "Czech": (
        "cp1250",
        "nemocnice,věk,relaps,měsíce",
        "Přerov,Jičín,Kroměříž,Písek,Opava,Mělník,Tábor,Šumperk",
    ),
    "Turkish": (
        "cp1254",
        "hastane,yaş,nüks,süre",
        "Balıkesir,Uşak,Tekirdağ,Niğde,Adana,Kırşehir,Çankırı,Van",
    ),
    "Lithuanian": (
        "cp1257",
        "ligoninė,amžius,mirtis,dienos",
        "Telšiai,Tauragė,Plungė,Biržai,Utena,Šilutė,Kėdainiai,Alytus",
    ),
    "Russian": (
        "cp1251",
        "клиника,возраст,рецидив,срок",
        "Тверь,Курск,Иркутск,Рязань,Сочи,Тула,Липецк,Псков",
    ),
    "Greek": (
        "cp1253",
        "κλινική,ηλικία,υποτροπή,μήνες",
        "Κοζάνη,Δράμα,Ξάνθη,Τρίκαλα,Άρτα,Σπάρτη,Χίος,Κέρκυρα",
    ),
    "Hebrew": ("cp1255", "מוסד,גיל,הישנות,זמן", "חדרה,טבריה,אשקלון,נצרת,רמת גן,כפר סבא,הרצליה,רמלה"),
    "Arabic": ("cp1256", "المستشفى,السن,النكس,المدة", "حلب,البصرة,أسيوط,طنجة,وهران,صفاقس,إربد,الدمام"),
    "Japanese": ("cp932", "病院,年齢,再発,期間", "千葉,岡山,熊本,金沢,つくば,新潟,長崎,静岡"),
    "Chinese": ("gbk", "医院,年龄,复发,时间", "长沙,郑州,沈阳,济南,昆明,苏州,厦门,兰州"),
    "Korean": ("cp949", "병원,연령,재발,기간", "청주,포항,춘천,안산,목포,진주,원주,천안"),
}


def trial_text(language, seed, centers=8, english_names=False):
    """The text of 60 rows at some of the language's centers."""
    _, names, places = LANGUAGES[language]
    rng = random.Random(seed)
    chosen = rng.sample(places.split(","), centers)
    rows = [
        f"{rng.choice(chosen)},{rng.randint(30, 90)},{row % 2},{rng.randint(1, 3000)}" for row in range(60)
    ]
    return "\r\n".join(["center,age,event,days" if english_names else names, *rows, ""])
