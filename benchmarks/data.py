"""The tables that cases read, each as a query over `orders`."""

from .orders import COLUMNS

_FIELDS = ["CAST(hash(id, {n}) % 100000 AS BIGINT)", "'w' || hash(id, {n}) % 5000", "price + {n}"]
_WIDE = ", ".join(f"{_FIELDS[n % 3].format(n=n)} AS field_{n}" for n in range(300))
_SPARSE = ", ".join(f"CASE WHEN hash(id, '{name}') % 20 = 0 THEN {name} END AS {name}" for name in list(COLUMNS)[1:])
_MOMENT = "CAST(day AS TIMESTAMP) + to_seconds(id % 86400)"

QUERIES = {
    "towns": "SELECT printf('%05d', id * 7 % 100000) AS code, 'Town ' || id AS town FROM orders WHERE id <= 90000",
    "products": "SELECT id, 'p' || id AS name, id % 97 AS stock FROM orders",
    "measurements": "SELECT *, 1e-9 * id AS share FROM orders",
    "items": """
        SELECT id, json_object('name', article, 'price', price) AS item, json_array(region, state) AS tags
        FROM orders""",
    "assorted": f"""
        SELECT *, {_MOMENT} AS moment, CAST(epoch({_MOMENT}) AS BIGINT) AS seconds,
            strftime({_MOMENT}, '%Y-%m-%dT%H:%M:%S+01:00') AS stamp, strftime(day, '%d/%m/%Y') AS spelled_day,
            units || '.' || lpad(replace(CAST(price AS VARCHAR), '.', ','), 6, '0') AS spelled_price,
            to_base64(encode(email)) AS coded, '  ' || email || ' ' AS padded,
            1 + (id - 1) // 20 AS topic, if((id - 1) % 4 = 0, 0, id - 1) AS parent
        FROM orders""",
    "events": """
        SELECT 'event-' || id AS key,
            if(hash(id, 1) % 4 = 0, '/find?for=oak%20table%20' || id || '&from=1', '/item/' || id) AS path,
            if(hash(id, 2) % 6 = 0, 404, 200) AS code,
            strftime(TIMESTAMP '2025-06-01' + to_seconds(hash(id) % 2592000), '%Y-%m-%dT%H:%M:%S.000Z') AS "at",
            ['172.20.', '198.51.', '203.0.', '192.0.', '10.1.', '10.2.'][1 + id % 6] || id % 251 || '.7' AS peer,
            if(id % 5 = 0, 'POST', 'GET') AS verb,
            'Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/' || id % 30 AS browser,
            'answered by node ' || id % 9 || ' in ' || id % 700 || ' ms' AS log,
            json_object('land', 'SE', 'town', 'Malmö', 'mail', email) AS account,
            CASE WHEN id % 10 < 7 THEN to_base64(encode('user=' || id || ';group=staff')) END AS session
        FROM orders""",
    "wide": f"SELECT {_WIDE} FROM orders",
    "essays": """
        SELECT id,
            repeat(given_name || ' said, "let it simmer ' || units || ' hours".' || chr(10), 120) || email AS body
        FROM orders""",
    "sparse": f"SELECT id, {_SPARSE} FROM orders",
    "nested": """
        SELECT id, to_json({'name': given_name, 'mail': email, 'home': {'zip': postcode, 'region': region}}) AS buyer,
            to_json([{'article': article, 'units': units, 'tags': [state, region]},
                     {'article': 'Postage', 'units': 1, 'tags': []}]) AS lines
        FROM orders""",
    "spoiled": "SELECT * REPLACE (if(id % 10 = 3, 'unknown', CAST(units AS VARCHAR)) AS units) FROM orders",
}
