#include "engine/search/narrowing.h"

#include <deque>

#include "core/text.h"
#include "engine/attach/transaction.h"
#include "engine/errors.h"
#include "engine/parallel.h"
#include "engine/search/object_files.h"
#include "engine/settings.h"
#include "search/probe.h"

namespace lochan::engine {
namespace {

using search::Lookup;

std::string NameOfField(const Columns& columns, FieldId field) {
  const Column* column = FindField(columns, field);
  return column != nullptr ? column->name : "?";
}

void FindSearchedTexts(const Predicate& predicate, std::set<FieldId>& fields) {
  if (predicate.kind == Predicate::Kind::kContains) fields.insert(predicate.field);
  for (const Predicate& operand : predicate.operands) FindSearchedTexts(operand, fields);
}

std::string WhyNoIndexServes(const SearchableFiles& searched, const Predicate& predicate) {
  std::set<FieldId> texts;
  FindSearchedTexts(predicate, texts);
  for (const IndexDefinition& index : searched.indexes) {
    if (index.kind == IndexKind::kText) texts.erase(index.column);
  }
  if (!texts.empty())
    return std::format("{} has no text index", NameOfField(searched.columns, *texts.begin()));
  return searched.indexes.empty() ? "" : "no filter requires a literal of an indexed column";
}

void Combine(Lookup::Kind kind, GroupsByFile& all, GroupsByFile more) {
  for (size_t file = 0; file < all.size(); ++file) {
    auto& own = all[file];
    auto& other = more[file];
    if (own && other) {
      std::vector<RowRange> both;
      if (kind == Lookup::Kind::kAll) {
        std::ranges::set_intersection(*own, *other, std::back_inserter(both));
      } else {
        std::ranges::set_union(*own, *other, std::back_inserter(both));
      }
      own = std::move(both);
    } else if (kind == Lookup::Kind::kAny) {
      own.reset();
    } else if (other) {
      own = std::move(other);
    }
  }
}

class Narrower {
 public:
  Narrower(ClientContext& context, Lake& lake, const SearchableFiles& searched,
           const std::vector<IndexableFile>& files, const Lookup& lookup, IndexObjects records)
      : context_(context), lake_(lake), searched_(searched), files_(files), lookup_(lookup) {
    for (size_t place = 0; place < files.size(); ++place)
      places_.emplace(files[place].id.value, place);
    for (IndexObject& record : records) objects_.push_back({std::move(record)});
    Ask(lookup);
    ReadDirectories();
    ReadBlocks();
  }

  bool has_failed() const { return !failure_.empty(); }

  Narrowing Finish() {
    Narrowing narrowing{Evaluate(lookup_)};
    int64_t groups = 0;
    int64_t kept = 0;
    for (size_t file = 0; file < files_.size(); ++file) {
      if (!narrowing.groups[file]) continue;
      groups += group_counts_[file];
      kept += std::ssize(narrowing.groups[file].value_or(std::vector<RowRange>()));
    }
    auto& account = narrowing.account;
    account = {{"Index", Join(std::vector(used_.begin(), used_.end()), ", ")},
               {"Row Groups Skipped", std::format("{} of {}", groups - kept, groups)},
               {"Index Reads", std::format("{} in {}, {}", reads_, Counted(waves_, "wave"),
                                           StringUtil::BytesToHumanReadableString(bytes_))}};
    if (const auto whole =
            std::ranges::count(narrowing.groups, false, &GroupsByFile::value_type::has_value);
        whole > 0)
      account.emplace_back("Files Not Narrowed", std::to_string(whole));
    if (has_failed()) notes_.insert(failure_);
    if (!notes_.empty())
      account.emplace_back("Index Notes", Join(std::vector(notes_.begin(), notes_.end()), ". "));
    return narrowing;
  }

 private:
  struct Consulted {
    IndexObject record;
    std::optional<search::Object> object;
    bool is_wanted = false;
    bool has_failed = false;
  };
  // What one part of the lookup asks of one object.
  struct Question {
    const Lookup* lookup = nullptr;
    Consulted* consulted = nullptr;
    int64_t scanned_bytes = 0;  // Without the answer.
    std::optional<search::Probe> probe;
  };

  void Ask(const Lookup& part) {
    if (!part.index) {
      for (const Lookup& operand : part.operands) Ask(operand);
      return;
    }
    const IndexDefinition& index = searched_.indexes[*part.index];
    used_.insert(
        std::format("{} ({})", NameOfField(searched_.columns, index.column), ToString(index.kind)));
    std::vector<bool> is_covered(files_.size());
    for (Consulted& consulted : objects_) {
      if (consulted.record.subject != IndexSubject{searched_.table, index.column, index.kind})
        continue;
      int64_t bytes = 0;
      for (const FileId id : consulted.record.files) {
        const auto place = places_.find(id.value);
        if (place == places_.end()) continue;
        bytes += files_[place->second].size_bytes + 1;
        is_covered[place->second] = true;
      }
      if (bytes > 0) questions_.emplace_back(&part, &consulted, bytes);
      consulted.is_wanted |= bytes > 0;
    }
    if (std::ranges::count(is_covered, false) > 0) notes_.insert("Some files are not indexed yet");
  }

  // All at once, since they mostly wait.
  void RunWave(size_t count, int64_t bytes, const std::function<void(size_t)>& read) {
    constexpr size_t kMostRequests = 32;
    constexpr int64_t kBytesForThread = int64_t{128} << 10U;
    if (count == 0) return;
    ++waves_;
    reads_ += count;
    bytes_ += bytes;
    const size_t threads =
        IsLocalPath(lake_.data_path())
            ? std::min<size_t>(TaskScheduler::GetScheduler(context_).NumberOfThreads(),
                               bytes / kBytesForThread)
            : kMostRequests;
    ForEachOnOwnThreads(threads, count, read);
  }

  void Try(Consulted& consulted, const std::function<void()>& read) {
    try {
      read();
    } catch (const Error& error) {
      const std::scoped_lock lock(mutex_);
      consulted.has_failed = true;
      failure_ = error.what();
    }
  }

  void ReadDirectories() {
    std::vector<Consulted*> unknown;
    int64_t bytes = 0;
    for (Consulted& consulted : objects_) {
      if (!consulted.is_wanted) continue;
      consulted.object = ObjectFile::FindInCache(context_, consulted.record);
      if (consulted.object) continue;
      unknown.push_back(&consulted);
      bytes += std::clamp<int64_t>(consulted.record.directory_bytes, 0, INT32_MAX);
    }
    RunWave(unknown.size(), bytes, [&](size_t i) {
      Try(*unknown[i],
          [&] { unknown[i]->object = ObjectFile(context_, lake_, unknown[i]->record).Open(); });
    });
  }

  void ReadBlocks() {
    struct Read {
      Consulted& consulted;
      search::Probe& probe;
      size_t number;
    };
    std::vector<Read> reads;
    int64_t bytes = 0;
    for (auto& [lookup, consulted, scanned_bytes, probe] : questions_) {
      if (!consulted->object) continue;
      probe.emplace(*consulted->object, *lookup, scanned_bytes);
      for (size_t number = 0; number < probe->reads().size(); ++number) {
        reads.push_back({*consulted, *probe, number});
        bytes += probe->reads()[number].bytes;
      }
    }
    RunWave(reads.size(), bytes, [&](size_t i) {
      const Read& read = reads[i];
      Try(read.consulted, [&] {
        ObjectFile file(context_, lake_, read.consulted.record);
        read.probe.Take(read.number, file.Read(read.probe.reads()[read.number]));
      });
    });
  }

  void NoteLimits(const search::Probe& probe) {
    if (probe.found_it_too_costly())
      notes_.insert("Part of a literal was too short or too costly to look for");
    if (probe.met_hashed_ids())
      notes_.insert(
          "Part of a literal may be in a hashed id. Search for whole ids, or use exact => true");
    if (probe.met_long_tokens())
      notes_.insert("Part of a literal may be in a token that is too long to index");
  }

  void TakeAnswer(Question& question, GroupsByFile& by_file) {
    if (question.consulted->has_failed || !question.probe || !question.consulted->object) return;
    const std::optional<search::Groups> found = question.probe->Finish();
    NoteLimits(*question.probe);
    if (!found) return;
    const Column* column = FindField(searched_.columns, question.consulted->record.subject.column);
    const uint64_t salt = SaltOf(*column);
    auto next = found->begin();
    search::Group group = 0;
    for (const search::CoveredFile& covered : question.consulted->object->directory->files) {
      std::vector<RowRange> ranges;
      for (int64_t row = 0; const int64_t rows : covered.group_rows) {
        if (next != found->end() && *next == group++) {
          ranges.push_back({row, row + rows});
          ++next;
        }
        row += rows;
      }
      const auto place = places_.find(covered.id.value);
      if (place == places_.end() ||
          (files_[place->second].fingerprint ^ salt) != covered.fingerprint)
        continue;
      by_file[place->second] = std::move(ranges);
      group_counts_[place->second] = std::ssize(covered.group_rows);
    }
  }

  GroupsByFile Evaluate(const Lookup& part) {
    GroupsByFile by_file(files_.size());
    if (part.index) {
      for (Question& question : questions_) {
        if (question.lookup == &part) TakeAnswer(question, by_file);
      }
      return by_file;
    }
    by_file = Evaluate(part.operands[0]);
    for (const Lookup& operand : std::span(part.operands).subspan(1))
      Combine(part.kind, by_file, Evaluate(operand));
    return by_file;
  }

  ClientContext& context_;
  Lake& lake_;
  const SearchableFiles& searched_;
  const std::vector<IndexableFile>& files_;
  const Lookup& lookup_;
  std::unordered_map<int64_t, size_t> places_;  // By id.
  std::vector<Consulted> objects_;
  std::deque<Question> questions_;
  std::mutex mutex_;
  std::string failure_;

  std::vector<int64_t> group_counts_ = std::vector<int64_t>(files_.size());
  std::set<std::string> used_;
  std::set<std::string> notes_;
  size_t reads_ = 0;
  int64_t waves_ = 0;
  int64_t bytes_ = 0;
};

// An index serves the past too, whenever it was made.
std::vector<IndexDefinition> PresentIndexesOf(LakeTransaction& transaction, const Table& table,
                                              const Predicate& predicate) {
  std::shared_ptr<const Definitions> definitions = transaction.definitions();
  if (transaction.catalog().attached().pinned && HasNeedle(predicate)) {
    Lake& lake = transaction.catalog().lake();
    const Patience patience = PatienceOf(transaction.client());
    definitions = lake.GetDefinitions(lake.ReadPresent(patience).snapshot, patience);
  }
  const auto present = definitions->FindTable(table.id);
  return IndexesOf(present ? *present : table);
}

}  // namespace

bool HasNeedle(const Predicate& predicate) {
  return predicate.kind == Predicate::Kind::kContains ||
         predicate.kind == Predicate::Kind::kEqual ||
         std::ranges::any_of(predicate.operands, HasNeedle);
}

Narrowing Narrow(ClientContext& context, Lake& lake, const SearchableFiles& searched,
                 const Predicate& predicate) {
  const auto unused = [](const std::string& why) {
    return why.empty() ? Narrowing() : Narrowing{.account = {{"Index Not Used", why}}};
  };
  const auto lookup =
      searched.indexes.empty() ? std::nullopt : search::LookupOf(predicate, searched.indexes);
  if (!lookup) return unused(WhyNoIndexServes(searched, predicate));
  if (!UsesIndexes(context)) return unused("lochan_use_indexes is off");
  const std::vector<IndexableFile> files = searched.list();
  if (files.empty()) return unused("there is no file left to skip");
  const auto load = [&] {
    try {
      return LoadLiveIndexObjects(lake.pool(), searched.table, PatienceOf(context));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kCorrupt) throw;
      return IndexObjects();
    }
  };
  const IndexObjects records = load();
  Narrower first(context, lake, searched, files, *lookup, records);
  if (!first.has_failed()) return first.Finish();
  // A merge removes its inputs at once.
  IndexObjects newer = load();
  if (std::ranges::equal(newer, records, {}, &IndexObject::name, &IndexObject::name))
    return first.Finish();
  return Narrower(context, lake, searched, files, *lookup, std::move(newer)).Finish();
}

Narrowing Narrow(LakeTransaction& transaction, const Table& table, const FileEntries& files,
                 const Predicate& predicate) {
  const auto list = [&] {
    std::vector<IndexableFile> listed;
    for (const auto& file : files) listed.push_back(IndexableFileOf(file->data));
    return listed;
  };
  return Guard([&] {
    return Narrow(transaction.client(), transaction.catalog().lake(),
                  {table.id, table.columns, PresentIndexesOf(transaction, table, predicate), list},
                  predicate);
  });
}

}  // namespace lochan::engine
