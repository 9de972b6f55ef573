"""Writes the example: an invented orders table, and a CSV export of it that went wrong. Needs pyarrow."""

import csv
import random
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import pyarrow
import pyarrow.parquet

HERE = Path(__file__).parent
CUSTOMERS = {
    "Alder Foods": "AMER",
    "Birchline Tools": "AMER",
    "Café Lumen": "EMEA",
    "Driftwood Paper": "AMER",
    "Eastgate Cycles": "APAC",
    "Fjordlys AS": "EMEA",
    "Grünfeld Optik": "EMEA",
    "Harbour Textiles": "APAC",
    "Ironleaf, Inc.": "AMER",
    "Juniper Marine": "APAC",
}
LAST_DAY_LOADED = date(2024, 3, 26)

rng = random.Random(7)
orders = []
for order_id, day in enumerate(sorted(rng.randrange(91) for _ in range(400)), start=10001):
    customer = rng.choice(list(CUSTOMERS))
    quantity = rng.randint(1, 12)
    discount = Decimal(rng.choice(["1", "1", "1", "1", "0.85", "0.93"]))
    orders.append(
        {
            "order_id": order_id,
            "order_date": date(2024, 1, 1) + timedelta(days=day),
            "customer": customer,
            "region": CUSTOMERS[customer],
            "quantity": quantity,
            "amount": (quantity * Decimal(rng.randint(499, 14999)) / 100 * discount).quantize(
                Decimal("1e-4")
            ),
        }
    )
pyarrow.parquet.write_table(pyarrow.Table.from_pylist(orders), HERE / "orders.parquet")

exported = [
    order
    | {
        "order_date": f"{order['order_date']:%d/%m/%Y}",
        "customer": order["customer"].ljust(14),
        "region": order["region"].replace("EMEA", "EU"),
        "amount": order["amount"].quantize(Decimal("0.01"), ROUND_HALF_UP),
    }
    for order in orders
    if order["order_date"] <= LAST_DAY_LOADED
]
exported[211]["quantity"] += 10
exported.sort(key=lambda order: order["customer"])
with open(HERE / "export.csv", "w", encoding="utf-8", newline="") as file:
    writer = csv.DictWriter(file, list(orders[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(exported)
