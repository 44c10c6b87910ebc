#include "engine/files/parquet_footer.h"

#include "engine/errors.h"
#include "thrift/protocol/TCompactProtocol.h"

namespace lochan::engine {
namespace {

namespace thrift = duckdb_apache::thrift;
using duckdb_parquet::FileMetaData;

class TextTransport final : public thrift::transport::TTransport {
 public:
  explicit TextTransport(std::string& text) : text_(text) {}

  void write_virt(const uint8_t* bytes, uint32_t count) override {
    text_.append(const_char_ptr_cast(bytes), count);
  }

 private:
  std::string& text_;
};

void RemoveColumn(const ParquetColumnSchema& column, FileMetaData& footer) {
  const auto erase = [](auto& list, idx_t place) {
    if (place < list.size()) list.erase_at(place);
  };
  erase(footer.schema, column.schema_index.GetIndex());
  --footer.schema[0].num_children;
  erase(footer.column_orders, column.column_index);
  for (duckdb_parquet::RowGroup& group : footer.row_groups) {
    const auto& chunk = group.columns[column.column_index].meta_data;
    group.total_byte_size -= std::min(group.total_byte_size, chunk.total_uncompressed_size);
    group.total_compressed_size -=
        std::min(group.total_compressed_size, chunk.total_compressed_size);
    erase(group.columns, column.column_index);
    group.__isset.sorting_columns = false;  // They go by their places.
  }
  // Arrow would prefer its own copy of the schema.
  std::erase_if(footer.key_value_metadata,
                [](const auto& entry) { return entry.key == "ARROW:schema"; });
}

void RemoveUuidBounds(const ParquetColumnSchema& column, FileMetaData& footer) {
  for (const ParquetColumnSchema& part : column.children) RemoveUuidBounds(part, footer);
  if (column.type.id() != LogicalTypeId::UUID) return;
  for (duckdb_parquet::RowGroup& group : footer.row_groups) {
    auto& known = group.columns[column.column_index].meta_data.statistics.__isset;
    known.min = known.max = known.min_value = known.max_value = false;
    known.is_min_value_exact = known.is_max_value_exact = false;
  }
}

ParquetEnding EndingOf(ClientContext& context, const ParquetReader& reader, const StoredFile& file,
                       const FileMetaData& footer) {
  ParquetEnding ending;
  thrift::protocol::TCompactProtocol protocol(std::make_shared<TextTransport>(ending.bytes));
  if (file.encryption_key) {
    const duckdb_parquet::FileCryptoMetaData& crypto = *reader.metadata->crypto_metadata;
    if (!crypto.encryption_algorithm.AES_GCM_V1.aad_file_unique.empty()) {
      Fail(ErrorKind::kUnsupported,
           "\"{}\" is encrypted in a way that DuckDB reads but cannot write. Copy the table with "
           "CREATE TABLE AS … AT (VERSION => …)",
           reader.GetFileName());
    }
    crypto.write(&protocol);
    ParquetCrypto::Write(footer, protocol, Blob::FromBase64(string_t(*file.encryption_key)),
                         *context.db->GetEncryptionUtil(/*read_only=*/false));
  } else {
    footer.write(&protocol);
  }
  ending.footer_bytes = std::ssize(ending.bytes);
  const auto length = NumericCast<uint32_t>(ending.footer_bytes);
  ending.bytes.append(const_char_ptr_cast(&length), sizeof(length));
  ending.bytes += file.encryption_key ? "PARE" : "PAR1";
  return ending;
}

}  // namespace

ParquetEnding EndingWithoutColumn(ClientContext& context, const ParquetReader& reader,
                                  const StoredFile& file, idx_t column) {
  FileMetaData footer = *reader.GetFileMetadata();
  RemoveColumn(reader.root_schema->children[column], footer);
  return EndingOf(context, reader, file, footer);
}

ParquetEnding EndingWithoutUuidBounds(ClientContext& context, const ParquetReader& reader,
                                      const StoredFile& file) {
  FileMetaData footer = *reader.GetFileMetadata();
  RemoveUuidBounds(*reader.root_schema, footer);
  return EndingOf(context, reader, file, footer);
}

}  // namespace lochan::engine
