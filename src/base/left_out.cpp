#include "base/left_out.h"

#include "base/text.h"

namespace kiln {

std::string built_without(std::string_view option) {
  return text("this Kiln was built with {}=OFF", option);
}

std::optional<std::string> reason_to_leave_out(std::string_view file) {
  if (file.starts_with("lib")) file.remove_prefix(3);
  if (!KILN_CUDA && (file.starts_with("cuda.") || file.starts_with("nvcuda.")))
    return built_without("KILN_CUDA");
  if (!KILN_CUDNN && file.starts_with("cudnn")) return built_without("KILN_CUDNN");
  if (!KILN_MKL && file.starts_with("mkl_rt"))
    return "MKL is not looked for, since " + built_without("KILN_MKL");
  return std::nullopt;
}

}  // namespace kiln
