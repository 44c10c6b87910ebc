#include "core/range_pack.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include <ranges>

#include "core/error.h"

namespace lochan {
namespace {

constexpr char kPackVersion = 1;
constexpr size_t kChecksumBytes = 4;
constexpr uint16_t kAboveAll = std::numeric_limits<uint16_t>::max();
constexpr uint8_t kMayBeNull = 1;
constexpr uint8_t kMayBeNan = 2;
constexpr uint8_t kMayBeOrdinary = 4;

__extension__ using Bits = unsigned __int128;

void PutVarint(uint64_t number, std::string& out) {
  for (; number >= 0x80; number >>= 7U) out += static_cast<char>(number | 0x80U);
  out += static_cast<char>(number);
}

// Little-endian, without the zeros at its high end.
std::string BytesOfBits(Bits bits) {
  std::string bytes;
  for (; bits != 0; bits >>= 8U) bytes += static_cast<char>(bits);
  return bytes;
}

Bits BitsOfBytes(std::string_view bytes) {
  Bits bits = 0;
  for (char byte : std::views::reverse(bytes)) bits = (bits << 8U) | static_cast<uint8_t>(byte);
  return bits;
}

std::string BytesOfScalar(const Scalar& value) {
  if (const auto* number = std::get_if<Int128>(&value)) {
    const Bits doubled = static_cast<Bits>(*number) << 1U;
    return BytesOfBits(*number < 0 ? ~doubled : doubled);
  }
  if (const auto* number = std::get_if<double>(&value))
    return BytesOfBits(std::bit_cast<uint64_t>(*number));
  return std::get<std::string>(value);
}

std::string ChecksumOf(std::string_view bytes) {
  std::string sum =
      BytesOfBits(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
  sum.resize(kChecksumBytes);
  return sum;
}

// After a read past the end or past a limit, all reads give nothing.
class PackReader {
 public:
  explicit PackReader(std::string_view bytes) : rest_(bytes) {}

  uint64_t Varint(uint64_t most) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      number |= uint64_t{byte & 0x7FU} << shift;
      if (byte >= 0x80) continue;
      if (number <= most) return number;
      break;
    }
    Fail();
    return 0;
  }

  std::string_view Bytes() {
    const size_t size = Varint(std::numeric_limits<uint32_t>::max());
    if (size > rest_.size()) Fail();
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  bool ReadAllExactly() const { return !has_failed_ && rest_.empty(); }

 private:
  void Fail() {
    has_failed_ = true;
    rest_ = {};
  }

  std::string_view rest_;
  bool has_failed_ = false;
};

// Empty stands for all files.
std::optional<std::vector<FileId>> NarrowAll(const Predicate& predicate, const PackLookup& packs) {
  if (predicate.kind == Predicate::Kind::kContains) return std::nullopt;
  const bool is_all = predicate.kind == Predicate::Kind::kAll;
  if (!is_all && predicate.kind != Predicate::Kind::kAny)
    return packs(predicate.field).Narrow(predicate);
  std::optional<std::vector<FileId>> files;
  if (!is_all) files.emplace();
  for (const Predicate& operand : predicate.operands) {
    auto some = NarrowAll(operand, packs);
    if (is_all) {
      if (some && (!files || some->size() < files->size())) files = std::move(some);
    } else if (some && files) {
      files->insert(files->end(), some->begin(), some->end());
      // Overlapping operands must not add up to more than there is.
      if (files->size() > RangePack::kMostFiles) return std::nullopt;
    } else {
      return std::nullopt;
    }
  }
  return files;
}

}  // namespace

std::string RangePack::Pack(std::span<const FileRange> ranges) {
  Check(ranges.size() <= kMostFiles);
  const auto is_less = [](const Scalar* left, const Scalar* right) {
    return std::is_lt(Compare(*left, *right));
  };
  std::vector<const Scalar*> values;
  for (const auto& [file, range] : ranges) {
    if (range.min) values.push_back(&*range.min);
    if (range.max) values.push_back(&*range.max);
  }
  std::ranges::stable_sort(values, is_less);
  values.erase(std::ranges::unique(values, std::not_fn(is_less)).begin(), values.end());
  const auto rank = [&](const std::optional<Scalar>& bound) {
    return bound ? std::ranges::lower_bound(values, &*bound, is_less) - values.begin() + 1 : 0;
  };

  std::string out(1, kPackVersion);
  PutVarint(values.empty() ? 0 : values[0]->index(), out);
  PutVarint(values.size(), out);
  for (const Scalar* value : values) {
    const std::string bytes = BytesOfScalar(*value);
    PutVarint(bytes.size(), out);
    out += bytes;
  }
  PutVarint(ranges.size(), out);
  FileId previous;
  for (const auto& [file, range] : ranges) {
    PutVarint(file.value - std::exchange(previous, file).value, out);
    PutVarint((range.may_be_null ? kMayBeNull : 0) | (range.may_be_nan ? kMayBeNan : 0) |
                  (range.may_be_ordinary ? kMayBeOrdinary : 0),
              out);
    PutVarint(rank(range.min), out);
    PutVarint(rank(range.max), out);
  }
  return out + ChecksumOf(out);
}

std::optional<RangePack> RangePack::Unpack(std::string_view bytes) {
  if (bytes.size() <= kChecksumBytes || bytes[0] != kPackVersion) return std::nullopt;
  const std::string_view body = bytes.substr(0, bytes.size() - kChecksumBytes);
  if (!bytes.ends_with(ChecksumOf(body))) return std::nullopt;

  PackReader reader(body.substr(1));
  RangePack pack;
  pack.scalar_index_ = static_cast<uint8_t>(reader.Varint(std::variant_size_v<Scalar> - 1));
  pack.value_ends_.resize(reader.Varint(2 * kMostFiles));
  pack.values_.reserve(body.size());
  for (uint32_t& end : pack.value_ends_)
    end = static_cast<uint32_t>(pack.values_.append(reader.Bytes()).size());
  pack.values_.shrink_to_fit();
  pack.files_.resize(reader.Varint(kMostFiles));
  pack.ranks_.reserve(pack.files_.size());
  FileId previous;
  for (FileId& file : pack.files_) {
    previous.value += static_cast<int64_t>(reader.Varint(INT64_MAX - previous.value));
    file = previous;
    Ranks& ranks = pack.ranks_.emplace_back();
    ranks.flags = static_cast<uint8_t>(reader.Varint(kMayBeNull | kMayBeNan | kMayBeOrdinary));
    ranks.min = static_cast<Rank>(reader.Varint(pack.value_count()));
    ranks.max = static_cast<Rank>(reader.Varint(pack.value_count()));
  }
  if (!reader.ReadAllExactly()) return std::nullopt;
  pack.Order();
  return pack;
}

void RangePack::Order() {
  // A file of NULLs alone meets no comparison.
  auto comparable = ranks_ | std::views::filter([](const Ranks& ranks) {
                      return (ranks.flags & (kMayBeNan | kMayBeOrdinary)) != 0;
                    });
  // A counting sort: a new process may order hundreds of packs for its first query.
  std::vector<uint16_t> starts(value_count() + 2);
  for (const Ranks& ranks : comparable) ++starts[ranks.min + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  steps_.resize(starts.back());
  for (const Ranks& ranks : comparable) {
    const bool is_open_above = ranks.max == 0 || (ranks.flags & kMayBeNan) != 0;
    steps_[starts[ranks.min]++] = {static_cast<uint16_t>(&ranks - ranks_.data()),
                                   is_open_above ? kAboveAll : ranks.max};
  }
  step_ends_ = std::move(starts);
  Rank reach = 0;
  for (Step& step : steps_) step.reach = reach = std::max(reach, step.reach);
}

Scalar RangePack::ValueAt(Rank rank) const {
  const uint32_t start = rank > 1 ? value_ends_[rank - 2] : 0;
  const auto bytes = std::string_view(values_).substr(start, value_ends_[rank - 1] - start);
  if (scalar_index_ == 2) return std::string(bytes);
  const Bits bits = BitsOfBytes(bytes);
  if (scalar_index_ == 1) return std::bit_cast<double>(static_cast<uint64_t>(bits));
  return static_cast<Int128>((bits & 1U) != 0 ? ~(bits >> 1U) : bits >> 1U);
}

std::optional<ValueRange> RangePack::Find(FileId file) const {
  const auto found = std::ranges::lower_bound(files_, file);
  if (found == files_.end() || *found != file) return std::nullopt;
  const Ranks& ranks = ranks_[found - files_.begin()];
  const auto bound = [&](Rank rank) {
    return rank == 0 ? std::nullopt : std::optional(ValueAt(rank));
  };
  return ValueRange{(ranks.flags & kMayBeNull) != 0, (ranks.flags & kMayBeNan) != 0,
                    (ranks.flags & kMayBeOrdinary) != 0, bound(ranks.min), bound(ranks.max)};
}

std::vector<FileId> RangePack::Narrow(const Predicate& condition) const {
  using enum Predicate::Kind;
  const Predicate::Kind kind = condition.kind;
  const bool bounds_below = kind == kEqual || kind == kGreater || kind == kGreaterOrEqual;
  const bool bounds_above = kind == kEqual || kind == kLess || kind == kLessOrEqual;
  if (condition.part != Transform::kIdentity || (!bounds_below && !bounds_above)) return files_;

  // The constant lies above the value of this rank, and not above the next.
  const auto ranks = std::views::iota(1, value_count() + 1);
  const auto below =
      std::ranges::partition_point(
          ranks,
          [&](int rank) {
            return std::is_lt(Compare(ValueAt(static_cast<Rank>(rank)), condition.constant));
          }) -
      ranks.begin();
  size_t end = steps_.size();
  if (bounds_above) {
    const bool is_a_value =
        below < value_count() &&
        std::is_eq(Compare(ValueAt(static_cast<Rank>(below + 1)), condition.constant));
    end = step_ends_[is_a_value ? below + 1 : below];
  }
  std::vector<FileId> some;
  for (; end > 0 && (!bounds_below || steps_[end - 1].reach > below); --end)
    some.push_back(files_[steps_[end - 1].place]);
  return some;
}

int64_t RangePack::size_bytes() const {
  return static_cast<int64_t>(sizeof(*this) + values_.size() +
                              (value_ends_.size() * (sizeof(uint32_t) + sizeof(uint16_t))) +
                              (files_.size() * (sizeof(FileId) + sizeof(Ranks) + sizeof(Step))));
}

std::vector<FileId> MatchingFiles(const Predicate& predicate, const PackLookup& packs) {
  auto narrowed = NarrowAll(predicate, packs);
  std::vector<FileId> files =
      narrowed ? *std::move(narrowed) : packs(*predicate.Fields().begin()).files();
  std::ranges::sort(files);
  files.erase(std::ranges::unique(files).begin(), files.end());
  std::erase_if(files, [&](FileId file) {
    std::optional<ValueRange> range;
    std::optional<FieldId> range_of;
    return !MayMatch(predicate, [&](FieldId field) {
      if (std::exchange(range_of, field) != field) range = packs(field).Find(file);
      return range ? &*range : nullptr;
    });
  });
  return files;
}

}  // namespace lochan
