#include "formats/iceberg/timeline.h"

#include <algorithm>

#include "formats/digest.h"

namespace lochan::formats::iceberg {
namespace {

void AddUnbornItems(const Part& part, size_t owner, const std::set<SnapshotId>& served,
                    std::vector<Item>& items) {
  auto from = served.lower_bound(part.begin);
  for (; from != served.end() && *from < std::min(part.last_birth, part.end); ++from) {
    const SnapshotId until = std::next(from) == served.end() ? kNever : *std::next(from);
    Item item{.begin = part.begin, .order = part.order, .owner = owner};
    for (auto birth = part.births.upper_bound(*from);
         birth != part.births.end() && birth->first <= until; ++birth) {
      if (item.rows == 0) item.first = birth->first;
      item.last = birth->first;
      item.rows += birth->second;
    }
    item.end = std::min(item.last, part.end);
    item.key = Digest().Add(part.key).Add(item.first.value).Add(item.last.value).Short();
    if (item.rows > 0) items.push_back(item);
  }
}

}  // namespace

std::vector<SnapshotId> ChangePoints(const Parts& parts, const Shapes& shapes, SnapshotId through) {
  std::vector<SnapshotId> points;
  const auto add = [&](SnapshotId point) {
    if (point <= through && (points.empty() || points.back() != point)) points.push_back(point);
  };
  SnapshotId first = kNever;
  std::vector<SnapshotId> ends;
  for (const Item& item : parts.data) {
    first = std::min(first, item.begin);
    add(item.begin);
    if (item.end != kNever) ends.push_back(item.end);
  }
  const auto begins = std::ssize(points);
  std::ranges::for_each(ends, add);
  for (const auto& [place, part] : parts.irregular) {
    if (part->Spans()) add(part->last_birth);
    for (const auto& [birth, rows] : part->births) add(birth);
    for (const Part::Deleted& deleted : part->deleted) add(deleted.through);
  }
  for (const Shape& shape : shapes.all()) {
    if (shape.since > first) add(shape.since);
  }
  const auto disorder = std::is_sorted_until(points.begin(), points.begin() + begins);
  std::sort(disorder, points.end());
  std::ranges::inplace_merge(points, disorder);
  points.erase(std::ranges::unique(points).begin(), points.end());
  return points;
}

std::set<SnapshotId> ChoosePoints(const std::vector<SnapshotId>& points, int64_t newest,
                                  const std::set<SnapshotId>& tagged) {
  std::set<SnapshotId> chosen(points.end() - std::min(newest, std::ssize(points)), points.end());
  for (const SnapshotId snapshot : tagged) {
    const auto later = std::ranges::upper_bound(points, snapshot);
    if (later != points.begin()) chosen.insert(*std::prev(later));
  }
  return chosen;
}

std::set<SnapshotId> GrowthPoints(const Parts& parts, const std::set<SnapshotId>& among) {
  std::set<SnapshotId> points;
  for (const auto& [place, part] : parts.irregular) {
    if (!part->Spans()) continue;
    for (auto point = among.upper_bound(part->begin);
         point != among.end() && *point <= part->last_birth; ++point) {
      if (*point == part->last_birth || part->births.contains(*point)) points.insert(*point);
    }
  }
  return points;
}

Item DataItem(const Part& part, size_t place) {
  return {part.begin, part.end, part.order, part.key, part.rows, place};
}

int64_t CountRows(const Parts& parts, SnapshotId point) {
  const auto count = [&](std::span<const Item> items) {
    int64_t rows = 0;
    for (const Item& item : items) rows += item.begin <= point && point < item.end ? item.rows : 0;
    return rows;
  };
  return count(parts.data) - count(DeleteItems(parts, {point}));
}

std::vector<Item> DeleteItems(const Parts& parts, const std::set<SnapshotId>& served) {
  std::vector<Item> items;
  for (const auto& [owner, own] : parts.irregular) {
    const Part& part = *own;
    if (part.Spans()) AddUnbornItems(part, owner, served, items);
    for (size_t next = 1; const Part::Deleted& deleted : part.deleted) {
      const SnapshotId until = next < part.deleted.size() ? part.deleted[next++].through : kNever;
      if (deleted.through >= part.end) break;
      items.push_back({deleted.through, std::min(until, part.end), part.order,
                       Digest().Add(part.key).Add(deleted.key).Short(), deleted.rows, owner, kNever,
                       deleted.through});
    }
  }
  return items;
}

}  // namespace lochan::formats::iceberg
