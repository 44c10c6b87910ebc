#include "cli/import/text_batches.h"

#include <array>
#include <cerrno>
#include <cstdint>
#include <exception>
#include <memory>
#include <utility>

namespace lochan::cli {
namespace {

constexpr size_t kBatchBytes = 4 << 20;

// What an ArrowSchema or ArrowArray points into. Each child owns its own, as the interface asks.
template <typename Node>
struct Owned {
  virtual ~Owned() {
    for (auto& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  // Hands this object over to `node`.
  Node Adopt(Node node) {
    for (auto& child : children) pointers.push_back(&child);
    node.n_children = std::ssize(children);
    node.children = pointers.data();
    node.private_data = this;
    node.release = [](Node* self) {
      delete static_cast<Owned*>(self->private_data);
      self->release = nullptr;
    };
    return node;
  }

  std::vector<Node> children;
  std::vector<Node*> pointers;
};

struct OwnedSchema : Owned<ArrowSchema> {
  std::string name;
};

struct OwnedArray : Owned<ArrowArray> {
  void Append(const std::optional<std::string>& value) {
    const size_t row = offsets.size() - 1;
    validity.resize(row / 8 + 1);
    if (value) {
      validity.back() |= 1 << (row % 8);
      bytes += *value;
    }
    null_count += value ? 0 : 1;
    offsets.push_back(std::ssize(bytes));
  }

  std::vector<uint8_t> validity;
  std::vector<int64_t> offsets = {0};
  std::string bytes;
  int64_t null_count = 0;
  std::array<const void*, 3> buffers{};
};

struct TextBatches {
  static TextBatches& Of(ArrowArrayStream* stream) {
    return *static_cast<TextBatches*>(stream->private_data);
  }

  ArrowSchema Schema() const {
    auto root = std::make_unique<OwnedSchema>();
    for (const auto& name : names) {
      auto* column = new OwnedSchema;
      column->name = name;
      root->children.push_back(column->Adopt(
          {.format = "U", .name = column->name.c_str(), .flags = ARROW_FLAG_NULLABLE}));
    }
    return root.release()->Adopt({.format = "+s", .name = ""});
  }

  ArrowArray NextBatch() {
    std::vector<std::unique_ptr<OwnedArray>> columns(names.size());
    for (auto& column : columns) column = std::make_unique<OwnedArray>();
    std::vector<std::optional<std::string>> row(names.size());
    int64_t length = 0;
    for (size_t bytes = 0; bytes < kBatchBytes && produce(row); ++length) {
      for (size_t i = 0; i < row.size(); ++i) {
        bytes += sizeof(int64_t) + (row[i] ? row[i]->size() : 0);
        columns[i]->Append(row[i]);
        row[i].reset();
      }
    }
    if (length == 0) return {};

    auto root = std::make_unique<OwnedArray>();
    for (auto& owner : columns) {
      auto* column = owner.release();
      column->buffers = {column->validity.data(), column->offsets.data(), column->bytes.data()};
      root->children.push_back(column->Adopt({.length = length,
                                              .null_count = column->null_count,
                                              .n_buffers = 3,
                                              .buffers = column->buffers.data()}));
    }
    const ArrowArray batch{.length = length, .n_buffers = 1, .buffers = root->buffers.data()};
    return root.release()->Adopt(batch);
  }

  // No exception may cross the C interface.
  template <typename Body>
  int Guard(const Body& body) {
    if (!last_error.empty()) return EIO;
    try {
      body();
      return 0;
    } catch (const std::exception& error) {
      last_error = error.what();
      return EIO;
    }
  }

  std::vector<std::string> names;
  RowProducer produce;
  std::string last_error;
};

}  // namespace

ArrowArrayStream StreamOfText(std::vector<std::string> names, RowProducer produce) {
  return {
      .get_schema =
          [](ArrowArrayStream* self, ArrowSchema* out) {
            auto& batches = TextBatches::Of(self);
            return batches.Guard([&] { *out = batches.Schema(); });
          },
      .get_next =
          [](ArrowArrayStream* self, ArrowArray* out) {
            auto& batches = TextBatches::Of(self);
            return batches.Guard([&] { *out = batches.NextBatch(); });
          },
      .get_last_error =
          [](ArrowArrayStream* self) { return TextBatches::Of(self).last_error.c_str(); },
      .release =
          [](ArrowArrayStream* self) {
            delete &TextBatches::Of(self);
            self->release = nullptr;
          },
      .private_data = new TextBatches{std::move(names), std::move(produce)},
  };
}

}  // namespace lochan::cli
