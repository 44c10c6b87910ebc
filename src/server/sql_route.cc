#include "server/sql_route.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/error.h"
#include "core/text.h"
#include "server/events.h"
#include "server/row_writers.h"

namespace lochan::server {
namespace {

struct Offer {
  std::string_view media_type;
  AnswerFormat format;
  std::unique_ptr<RowWriter> (*writer)() = nullptr;
};

constexpr auto kOffers = std::to_array<Offer>({
    {"application/json", AnswerFormat::kJson},
    {"application/x-ndjson", AnswerFormat::kJsonLines},
    {"text/csv", AnswerFormat::kCsv},
    {"application/vnd.apache.arrow.stream", AnswerFormat::kArrow},
    {"application/vnd.lochan.cells", AnswerFormat::kByWriter, CellsWriter},
    {"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", AnswerFormat::kByWriter,
     WorkbookWriter},
});

// The one of the highest quality; and of those the first, unless that is a wildcard.
Offer Negotiate(const std::string& accept) {
  if (accept.empty()) return kOffers[0];
  std::optional<Offer> best;
  std::pair<double, bool> best_rank{0, true};
  for (std::string_view range : SplitOutsideQuotes(accept, ',')) {
    const std::string wanted = MediaTypeOf(range);
    const size_t q = range.find("q=");
    const double quality = q == std::string_view::npos
                               ? 1
                               : std::strtod(std::string(range.substr(q + 2)).c_str(), nullptr);
    const bool is_wild = wanted.ends_with("/*");
    const auto offer = std::ranges::find_if(kOffers, [&](const Offer& one) {
      return one.media_type == wanted || wanted == "*/*" ||
             (is_wild && one.media_type.starts_with(wanted.substr(0, wanted.size() - 1)));
    });
    if (offer == kOffers.end() || !(std::pair(quality, !is_wild) > best_rank)) continue;
    best = *offer;
    best_rank = {quality, !is_wild};
  }
  if (best) return *best;
  std::vector<std::string> offered;
  offered.reserve(kOffers.size());
  for (const Offer& offer : kOffers) offered.emplace_back(offer.media_type);
  throw Failure(Failure::Status::kNotAcceptable, "not_acceptable",
                "Accept one of " + Join(offered, ", "));
}

// Cells end with a line of their own, which can tell of a late failure.
std::function<bool(std::string&)> RestOfCells(std::function<bool(std::string&)> rest,
                                              std::shared_ptr<Answer> answer) {
  return [rest = std::move(rest), answer = std::move(answer)](std::string& out) {
    try {
      if (rest(out)) return true;
      out += EndOfCells(answer->TakeGaps());
    } catch (const std::exception&) {
      out += EndOfCells(CurrentFailure());
    }
    return false;
  };
}

}  // namespace

std::string MediaTypeOf(std::string_view header) {
  std::string type = FoldCase(header.substr(0, header.find(';')));
  std::erase(type, ' ');
  return type;
}

HttpResponse AnswerSql(const QueryServices& services, HttpRequest& request, const Visitor& visitor,
                       RequestBody& body) {
  // Up to here a failure can still be told by its status.
  constexpr size_t kHeldBackBytes = size_t{1} << 20U;
  constexpr size_t kChunkBytes = size_t{64} << 10U;
  RequireSomeReading(*visitor.caller);
  const Offer offer = Negotiate(request.Header("Accept").value_or(""));
  Databases::Query query{
      .format = offer.format,
      .writer = offer.writer != nullptr ? offer.writer() : nullptr,
      .requester = RequesterOf(services.gate, visitor, request.AbandonmentCheck())};
  for (const auto& [name, value] : request.Parameters()) {
    if (name != "reads")
      throw Error(ErrorKind::kInvalid, "The only parameter is reads. The SQL is the body");
    query.reads = value;
  }
  request.ReadBody(body);
  query.sql = WithoutUtf8Mark(body.bytes());

  query.requester.confirm();
  const std::shared_ptr<Answer> answer = services.databases.Start(query);
  HttpResponse response{.content_type = std::string(offer.media_type)};
  if (offer.format == AnswerFormat::kCsv) response.content_type += "; charset=utf-8";
  if (answer->AppendUpTo(kHeldBackBytes, response.body)) {
    response.more = [answer, confirm = query.requester.confirm](std::string& out) {
      confirm();
      return answer->AppendUpTo(kChunkBytes, out);
    };
  }
  if (offer.writer == CellsWriter && response.more) {
    response.more = RestOfCells(std::move(response.more), answer);
  } else if (offer.writer == CellsWriter) {
    response.body += EndOfCells(answer->TakeGaps());
  } else if (const auto gaps = answer->TakeGaps(); !gaps.empty()) {
    response.headers.emplace_back("Lochan-Incomplete", AsHeader(Join(gaps, ". ")));
  }
  return response;
}

}  // namespace lochan::server
