#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "admission/json/field.h"
#include "server/manifests/document.h"
#include "server/manifests/text_input.h"

namespace allot {

// One object of a file, valid during the call that is given it.
struct Manifest {
  Field object;
  std::string_view api_version;  // An item of a typed list has these two from its list.
  std::string_view kind;
  std::string_view file;
  std::size_t line = 0;
  std::string_view helm_template;  // From the comment `# Source:`.
  const Document* tree = nullptr;  // It knows the line of each field.
  std::span<const RepeatedKey> repeated_keys;

  std::string_view group() const;
};

// A fault in a file. `what()` is "file:line: cause".
class BadFile : public BadInput {
 public:
  enum class Kind {
    broken_manifest,
    no_manifest,  // Nothing shows that the text was meant as one.
    not_text,     // Such as an encrypted file.
  };

  BadFile(std::string_view file, std::size_t line, std::string cause, Kind kind = Kind::broken_manifest);

  std::size_t line() const { return line_; }
  const std::string& cause() const { return cause_; }
  Kind kind() const { return kind_; }

 private:
  std::size_t line_;
  std::string cause_;
  Kind kind_;
};

using FaultVisitor = std::function<void(const BadFile&)>;
using ManifestVisitor = std::function<void(const Manifest&)>;

// Visits each object of a stream of YAML or JSON documents, with Lists opened, and holds only one at a time.
// Any BadInput, the visitor's too, becomes a BadFile. With `on_fault` each goes there, and reading goes on unless the
// syntax is broken. Otherwise the first is thrown.
void read_manifests(ByteSource bytes, std::string_view file, const ManifestVisitor& visit,
                    const FaultVisitor& on_fault = {});

// The same for a stream of exactly one document, of any shape.
void read_document(ByteSource bytes, std::string_view file, const std::function<void(const Field&)>& read);

// Builds only the first document, if there is one, and returns the line on which a second starts.
std::optional<std::size_t> read_first_document(ByteSource bytes, std::string_view file, Document& tree);

// "file:line", fit to print.
std::string place(std::string_view file, std::size_t line);

}  // namespace allot
