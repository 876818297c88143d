#include "server/manifests/yaml_writer.h"

#include <yaml.h>

#include <memory>
#include <stdexcept>

#include "admission/json/writer.h"
#include "server/manifests/scalars.h"

namespace allot {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth.
int add_node(yaml_document_t& document, const Field& field) {
  const auto scalar = [&](std::string_view text, bool is_string) {
    const bool needs_quotes = is_string && (text == "<<" || type_plain_scalar(text).type != Event::Type::string);
    return yaml_document_add_scalar(&document, nullptr, reinterpret_cast<const yaml_char_t*>(text.data()),
                                    static_cast<int>(text.size()),
                                    needs_quotes ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE);
  };
  if (field && field.value()->IsString()) return scalar(field.text(), true);
  if (field && field.value()->IsArray()) {
    const int list = yaml_document_add_sequence(&document, nullptr, YAML_BLOCK_SEQUENCE_STYLE);
    for (const Field item : field.items())
      yaml_document_append_sequence_item(&document, list, add_node(document, item));
    return list;
  }
  if (!field || !field.value()->IsObject()) return scalar(to_json(field), false);
  const int map = yaml_document_add_mapping(&document, nullptr, YAML_BLOCK_MAPPING_STYLE);
  for (const auto& [name, value] : field.members()) {
    const int key = scalar(name, true);
    yaml_document_append_mapping_pair(&document, map, key, add_node(document, value));
  }
  return map;
}

}  // namespace

std::string to_yaml(const Field& value) {
  std::string text;
  yaml_emitter_t emitter;
  yaml_document_t document;
  if (yaml_emitter_initialize(&emitter) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_emitter_t, void (*)(yaml_emitter_t*)> owner(&emitter, yaml_emitter_delete);
  if (yaml_document_initialize(&document, nullptr, nullptr, nullptr, 1, 1) == 0) throw std::bad_alloc();
  yaml_emitter_set_width(&emitter, -1);
  yaml_emitter_set_output(
      &emitter,
      [](void* out, unsigned char* bytes, std::size_t size) {
        static_cast<std::string*>(out)->append(reinterpret_cast<const char*>(bytes), size);
        return 1;
      },
      &text);
  add_node(document, value);
  if (yaml_emitter_dump(&emitter, &document) == 0)
    throw std::runtime_error(std::string("cannot write YAML: ") + emitter.problem);
  return text;
}

}  // namespace allot
