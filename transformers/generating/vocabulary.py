"""What made-up text is put together from. The domains are those reserved for examples."""

FIRST_NAMES = [
    "Ada", "Amara", "Anders", "Bea", "Carlos", "Chen", "Dara", "Diego", "Elif", "Emma", "Farid", "Greta", "Hana",
    "Hugo", "Imani", "Ivan", "Jonas", "Kai", "Keiko", "Lars", "Leila", "Luca", "Maya", "Mateo", "Nadia", "Noah",
    "Olga", "Omar", "Priya", "Rafael", "Rosa", "Sami", "Sofia", "Tariq", "Thea", "Uma", "Victor", "Wei", "Yara",
    "Zoe",
]  # fmt: skip
LAST_NAMES = [
    "Adler", "Bauer", "Berg", "Castro", "Chen", "Costa", "Dahl", "Diaz", "Dubois", "Evans", "Fischer", "Garcia",
    "Haddad", "Ito", "Jansen", "Kaya", "Khan", "Kim", "Kowalski", "Larsen", "Meyer", "Moreau", "Nagy", "Novak",
    "Okafor", "Olsen", "Patel", "Petrov", "Quinn", "Rossi", "Sato", "Silva", "Singh", "Tanaka", "Vega", "Weber",
    "Young",
]  # fmt: skip
CITIES = [
    "Accra", "Amsterdam", "Auckland", "Bergen", "Berlin", "Bogotá", "Boston", "Cairo", "Dublin", "Graz", "Hanoi",
    "Kraków", "Kyoto", "Lagos", "Leeds", "Lima", "Lisbon", "Lyon", "Madrid", "Malmö", "Montréal", "Mumbai", "Nairobi",
    "Osaka", "Oslo", "Perth", "Porto", "Prague", "Quito", "Riga", "Seoul", "Turin", "Zürich",
]  # fmt: skip
COUNTRY_CODES = [
    "AR", "AT", "AU", "BR", "CA", "CH", "CN", "CZ", "DE", "DK", "EG", "ES", "FI", "FR", "GB", "GH", "IE", "IN", "IT",
    "JP", "KE", "KR", "MX", "NG", "NL", "NO", "NZ", "PL", "PT", "SE", "US",
]  # fmt: skip
WORDS = [
    "apple", "barley", "basil", "bean", "bowl", "bread", "broth", "butter", "carrot", "celery", "clove", "cream",
    "cumin", "dill", "fennel", "flour", "garlic", "ginger", "honey", "kettle", "ladle", "leek", "lemon", "lentil",
    "mint", "noodle", "nutmeg", "olive", "onion", "pan", "parsley", "pepper", "rice", "sage", "salt", "thyme",
    "whisk",
]  # fmt: skip
DOMAINS = ["example.com", "example.net", "example.org"]
USER_AGENTS = [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/124.0.0.0 Safari/537.36",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Safari/605.1.15",
    "Mozilla/5.0 (X11; Linux x86_64; rv:125.0) Gecko/20100101 Firefox/125.0",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148",
    "Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/124.0.0.0 Mobile Safari/537.36",
    "curl/8.7.1",
]
