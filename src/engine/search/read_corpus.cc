#include "engine/search/read_corpus.h"

#include <deque>
#include <numeric>

#include "engine/errors.h"
#include "engine/files/parquet_input.h"
#include "engine/parallel.h"
#include "engine/progress.h"
#include "engine/search/object_files.h"
#include "search/builder.h"

namespace lochan::engine {
namespace {

template <typename Stored, typename Take>
void ForEachValue(Vector& values, idx_t count, const Take& take) {
  UnifiedVectorFormat format;
  values.ToUnifiedFormat(count, format);
  const auto* data = UnifiedVectorFormat::GetData<Stored>(format);
  for (idx_t row = 0, last = INT64_MAX; row < count; ++row) {
    const idx_t at = format.sel->get_index(row);
    if (std::exchange(last, at) != at && format.validity.RowIsValid(at)) take(data[at]);
  }
}

std::string_view ViewOf(const string_t& text) { return {text.GetData(), text.GetSize()}; }

// Each hashes as its Scalar does.
void AddKeys(Vector& values, idx_t count, search::Builder& builder) {
  const auto add = [&](auto key) { builder.AddKey(search::HashOfKey(key)); };
  if (values.GetType().InternalType() == PhysicalType::VARCHAR)
    return ForEachValue<string_t>(values, count, [&](const string_t& key) { add(ViewOf(key)); });
  if (values.GetType().id() == LogicalTypeId::UUID) {
    return ForEachValue<hugeint_t>(values, count, [&](const hugeint_t& key) {
      std::array<data_t, sizeof(key)> bytes{};
      BaseUUID::ToBlob(key, bytes.data());
      add(std::string_view(const_char_ptr_cast(bytes.data()), bytes.size()));
    });
  }
  Vector wide(LogicalType::HUGEINT, count);
  VectorOperations::DefaultCast(values, wide, count);
  ForEachValue<hugeint_t>(wide, count, [&](const hugeint_t& key) {
    add((Int128{key.upper} * (Int128{1} << 64U)) + key.lower);
  });
}

class CorpusReader {
 public:
  CorpusReader(ClientContext& context, const Corpus& corpus, std::span<const size_t> places)
      : context_(context),
        corpus_(corpus),
        places_(places),
        files_(places.size()),
        failures_(places.size()) {}

  IndexedFiles Run() {
    ForEachInParallel(context_, "Looking at files", files_.size(), [&](size_t file) {
      const IndexableFile& described = corpus_.files[places_[file]];
      files_[file] = {described.id, described.fingerprint};
      Try(file,
          [&] { files_[file].group_rows = RowsOfGroups(corpus_.open(places_[file])->reader()); });
    });
    CutIntoShares();
    ReadShares();
    IndexedFiles indexed{runs_.inputs()};
    std::vector<std::optional<size_t>> kept(files_.size());
    for (size_t file = 0; file < files_.size(); ++file) {
      if (failures_[file].empty()) {
        kept[file] = indexed.files.size();
        indexed.files.push_back(files_[file]);
      } else {
        indexed.failures.push_back(failures_[file]);
      }
    }
    for (search::MergeInput& run : indexed.runs) run.places = kept;
    return indexed;
  }

 private:
  // Neighbouring groups of one file.
  struct Share {
    size_t file = 0;
    search::Group first_group = 0;
    int64_t first_row = 0;
    std::span<const int64_t> group_rows;
    double bytes_per_row = 0;
  };

  void Try(size_t file, const std::function<void()>& read) {
    try {
      read();
    } catch (const Exception& error) {
      const ErrorData data(error);
      if (data.Type() == ExceptionType::INTERRUPT || data.Type() == ExceptionType::OUT_OF_MEMORY)
        throw;
      const std::scoped_lock lock(mutex_);
      failures_[file] = MessageOf(data);
    }
  }

  void CutIntoShares() {
    constexpr int64_t kRowsInShare = 500'000;
    search::Group group = 0;
    for (size_t file = 0; file < files_.size(); ++file) {
      std::vector<int64_t>& rows = files_[file].group_rows;
      if (group + rows.size() > search::kMostGroups) {
        failures_[file] = std::format("A file has {} row groups, which is too many", rows.size());
        rows.clear();
      }
      const double bytes_per_row =
          static_cast<double>(corpus_.files[places_[file]].size_bytes) /
          static_cast<double>(std::reduce(rows.begin(), rows.end(), int64_t{1}));
      int64_t row = 0;
      for (auto first = rows.begin(), end = first; first != rows.end(); first = end) {
        const int64_t first_row = row;
        while (end != rows.end() && row - first_row < kRowsInShare) row += *end++;
        shares_.push_back({file, group, first_row, {first, end}, bytes_per_row});
        group += end - first;
      }
    }
  }

  void ReadShares() {
    constexpr size_t kMostMemory = size_t{256} << 20U;
    constexpr size_t kLeastForBuilder = size_t{16} << 20U;
    const size_t memory =
        std::min<size_t>(kMostMemory, BufferManager::GetBufferManager(context_).GetMaxMemory() / 4);
    const size_t builders =
        std::clamp<size_t>(std::min(memory / kLeastForBuilder, shares_.size()), 1,
                           TaskScheduler::GetScheduler(context_).NumberOfThreads());
    std::atomic<size_t> next = 0;
    ForEachInParallel(context_, "Indexing", builders, [&](size_t /*number*/) {
      search::Builder builder(files_,
                              {corpus_.is_exact, std::max(memory / builders, size_t{1} << 20U)},
                              std::bind_front(&Runs::Add, &runs_));
      for (size_t share = next++; share < shares_.size(); share = next++) {
        ReportProgress(context_, "Indexing", share, shares_.size());
        Try(shares_[share].file, [&] { Read(shares_[share], builder); });
      }
      builder.Flush();
    });
  }

  void Read(Share share, search::Builder& builder) {
    const auto column = corpus_.open(places_[share.file]);
    const ReadAhead ahead(
        context_, column->reader(), share.first_row,
        std::reduce(share.group_rows.begin(), share.group_rows.end(), share.first_row));
    for (const int64_t rows : share.group_rows) {
      column->ReadGroup(share.first_row, [&](Vector& values, idx_t count) {
        if (context_.interrupted) throw InterruptException();
        builder.Begin(share.first_group,
                      static_cast<int64_t>(share.bytes_per_row * static_cast<double>(count)));
        if (corpus_.subject.kind == IndexKind::kKey) return AddKeys(values, count, builder);
        ForEachValue<string_t>(values, count,
                               [&](const string_t& text) { builder.AddText(ViewOf(text)); });
      });
      ++share.first_group;
      share.first_row += rows;
    }
  }

  ClientContext& context_;
  const Corpus& corpus_;
  std::span<const size_t> places_;
  std::vector<search::CoveredFile> files_;
  std::vector<Share> shares_;
  Runs runs_;
  std::mutex mutex_;
  std::vector<std::string> failures_;  // For each file.
};

}  // namespace

IndexedFiles IndexFiles(ClientContext& context, const Corpus& corpus,
                        std::span<const size_t> places) {
  return CorpusReader(context, corpus, places).Run();
}

}  // namespace lochan::engine
