# Run by sbx_embed: writes STEM.c from the files under FOLDER that STEM.list names.

file(STRINGS "${STEM}.list" lines ENCODING UTF-8)
string(REPLACE "\;" ";" names "${lines}")

set(arrays "")
set(rows "")
set(index 0)
foreach(name IN LISTS names)
    file(READ "${FOLDER}/${name}" hex HEX)
    # Bytes, because MSVC limits the length of a string literal.
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(APPEND arrays "static const unsigned char file${index}[] = {${bytes}0};\n")
    string(APPEND rows "    {\"${name}\", (const char *)file${index}, sizeof file${index} - 1},\n")
    math(EXPR index "${index} + 1")
endforeach()

file(WRITE "${STEM}.c" "#include \"base/embedded.h\"\n\n${arrays}\n"
    "const struct sbx_embedded_file ${SYMBOL}[] = {\n${rows}    {NULL, NULL, 0},\n};\n")
