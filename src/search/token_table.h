#pragma once

#include <string>
#include <vector>

#include "search/directory.h"

namespace lochan::search {

// The distinct tokens of some text, and the groups that each is in.
class TokenTable {
 public:
  TokenTable() : slots_(kFirstSlots) {}

  // The token is no longer than kLongestToken, and 16 bytes may be read from its start.
  void Add(std::string_view token, Group group) {
    const Key key = KeyOf(token);
    for (size_t place = key.Hash();; ++place) {
      Slot& slot = slots_[place & (slots_.size() - 1)];
      if (slot.key == key && (token.size() <= sizeof(Key) || (*this)[slot.token] == token)) {
        if (slot.group != group) sightings_.emplace_back(slot.token, slot.group = group);
        return;
      }
      if (slot.key.head == 0) return Insert(slot, key, token, group);
    }
  }

  size_t size() const { return ends_.size() - 1; }
  std::string_view operator[](size_t token) const {
    return {bytes_.data() + ends_[token], ends_[token + 1] - ends_[token]};
  }
  // With what sorting will take.
  size_t BytesInMemory() const;

  struct Sorted {
    struct Entry {
      uint64_t order = 0;  // Its bucket, and its first bytes.
      uint32_t token = 0;

      Bucket bucket() const {
        return {static_cast<uint8_t>(order >> 56U), static_cast<uint8_t>(order >> 48U)};
      }
    };
    std::vector<Entry> entries;  // In the dictionary's order.
    std::vector<uint32_t> starts;
    Groups groups;

    // They may be in any order, and may repeat.
    std::span<const Group> GroupsOf(uint32_t token) const {
      return {groups.begin() + starts[token], groups.begin() + starts[token + 1]};
    }
  };
  // Nothing more may be added.
  Sorted Sort();

 private:
  static constexpr size_t kFirstSlots = 4096;

  // The bytes of a short token, which has no zero among them. Of a longer one, its hash.
  struct Key {
    uint64_t head = 0;
    uint64_t tail = 0;

    size_t Hash() const {
      const uint64_t mixed = (head ^ (tail * 0xC2B2AE3D27D4EB4F)) * 0x9E3779B97F4A7C15;
      return ((mixed ^ (mixed >> 32U)) * 0x9E3779B97F4A7C15) >> 32U;
    }
    bool operator==(const Key&) const = default;
  };
  struct Slot {
    Key key;
    uint32_t token = 0;
    Group group = 0;  // Where it was last seen.
  };

  static Key KeyOf(std::string_view token) {
    if (token.size() > sizeof(Key)) return KeyOfLong(token);
    static constexpr std::string_view kMask(
        "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"
        "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0",
        2 * sizeof(Key));
    SixteenBytes bytes;
    SixteenBytes mask;
    std::memcpy(&bytes, token.data(), sizeof(bytes));
    std::memcpy(&mask, &kMask[sizeof(Key) - token.size()], sizeof(mask));
    return std::bit_cast<Key>(bytes & mask);
  }
  static Key KeyOfLong(std::string_view token);
  void Insert(Slot& slot, const Key& key, std::string_view token, Group group);

  std::vector<Slot> slots_;
  std::string bytes_;
  std::vector<uint32_t> ends_ = {0};
  std::vector<std::pair<uint32_t, Group>> sightings_;
};

}  // namespace lochan::search
