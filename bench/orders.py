"""The rows of the scan benchmarks, and a query that must read every value of them."""


def rows_sql(start: int, stop: int) -> str:
    return f"""
        SELECT range AS id,
            TIMESTAMP '2025-01-01' + to_seconds(range) AS placed_at,
            (hash(range) % 1000000)::BIGINT AS customer,
            (hash(range, 1) % 50)::INTEGER AS quantity,
            -- Quarters add up exactly, in any order.
            (hash(range, 2) % 100000) / 4 AS price,
            'region-' || hash(range, 3) % 50 AS region,
            'note ' || hash(range, 4) AS note,
            hash(range, 5) % 4 = 0 AS is_gift
        FROM range({start}, {stop})"""


def scan_sql(source: str) -> str:
    """Sums, since counts and extremes can be answered from statistics."""
    return f"""
        SELECT sum(id), sum(epoch_us(placed_at)), sum(customer), sum(quantity), sum(price),
            sum(strlen(region)), sum(strlen(note)), sum(is_gift::INTEGER)
        FROM {source}"""
