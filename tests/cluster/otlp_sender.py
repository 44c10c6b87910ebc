"""Runs beside OpenTelemetry's own packages: otlp_sender.py GRPC_ADDRESS…

Exports numbered spans until its input ends, and prints the number of each batch that was
acknowledged. Like a Collector, it sends a batch that failed again, to the next node.
"""

import itertools
import logging
import sys
import threading

from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SpanExportResult

SPANS_IN_BATCH = 20


def spans_of(batch):
    tracer = TracerProvider().get_tracer("load")
    spans = [tracer.start_span(str(batch)) for _ in range(SPANS_IN_BATCH)]
    for span in spans:
        span.end()
    return spans


def send(addresses, batches, stop):
    exporters = [OTLPSpanExporter(address, insecure=True, timeout=1) for address in addresses]
    turns = itertools.cycle(exporters)
    exporter = next(turns)
    while not stop.wait(0.01):
        batch = next(batches)
        spans = spans_of(batch)
        while exporter.export(spans) != SpanExportResult.SUCCESS:
            exporter = next(turns)
            if stop.wait(0.05):
                return
        sys.stdout.write(f"{batch}\n")
        sys.stdout.flush()
        if batch % 50 == 0:
            exporter = next(turns)


def main(addresses):
    logging.disable()
    batches, stop = itertools.count(), threading.Event()
    for i in range(len(addresses)):
        threading.Thread(target=send, args=[addresses[i:] + addresses[:i], batches, stop]).start()
    sys.stdin.read()
    stop.set()


if __name__ == "__main__":
    main(sys.argv[1:])
