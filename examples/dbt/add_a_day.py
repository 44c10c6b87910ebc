"""Writes one more day of orders and clicks to the project's two Delta tables, with delta-rs."""

import os
from datetime import UTC, datetime, timedelta

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

ORDERS, IN_A_DAY = "delta/orders", 100


def main() -> None:
    has_orders = DeltaTable.is_deltatable(ORDERS)
    first = DeltaTable(ORDERS).to_pyarrow_dataset().count_rows() if has_orders else 0
    start = datetime(2025, 3, 1, 9, tzinfo=UTC) + timedelta(days=first // IN_A_DAY)
    numbers = range(IN_A_DAY)
    orders = {
        "order_id": [first + n for n in numbers],
        "ordered_at": [start + timedelta(minutes=n) for n in numbers],
        "country": [("IE", "NO")[n % 2] for n in numbers],
        "status": ["placed"] * IN_A_DAY,
        "amount": [n + 1 for n in numbers],
    }
    write_deltalake(ORDERS, pa.table(orders), mode="append")
    if has_orders:
        DeltaTable(ORDERS).update({"status": "'cancelled'"}, predicate=f"order_id = {first - 1}")
    write_deltalake(
        f"s3://{os.environ['SHOP_BUCKET']}/clicks",
        pa.table({"day": [start.date()] * IN_A_DAY, "page": [f"/item/{n}" for n in numbers]}),
        mode="append",
        partition_by="day",
        storage_options={
            "AWS_ENDPOINT_URL": os.environ["SHOP_ENDPOINT"],
            "AWS_ACCESS_KEY_ID": os.environ["SHOP_KEY_ID"],
            "AWS_SECRET_ACCESS_KEY": os.environ["SHOP_KEY"],
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
        },
    )


if __name__ == "__main__":
    main()
