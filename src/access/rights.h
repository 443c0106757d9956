/* Access masks, named apart from the Windows headers so that both can be included. */
#ifndef SBX_ACCESS_RIGHTS_H
#define SBX_ACCESS_RIGHTS_H

#include <stdint.h>

#define SBX_FILE_READ_DATA 0x1U   /* on a folder: list */
#define SBX_FILE_WRITE_DATA 0x2U  /* on a folder: add a file */
#define SBX_FILE_APPEND_DATA 0x4U /* on a folder: add a folder */
#define SBX_FILE_READ_EA 0x8U
#define SBX_FILE_WRITE_EA 0x10U
#define SBX_FILE_EXECUTE 0x20U /* on a folder: traverse */
#define SBX_FILE_DELETE_CHILD 0x40U
#define SBX_FILE_READ_ATTRIBUTES 0x80U
#define SBX_FILE_WRITE_ATTRIBUTES 0x100U

#define SBX_DELETE 0x10000U
#define SBX_READ_CONTROL 0x20000U
#define SBX_WRITE_DAC 0x40000U
#define SBX_WRITE_OWNER 0x80000U
#define SBX_SYNCHRONIZE 0x100000U
#define SBX_ACCESS_SYSTEM_SECURITY 0x1000000U
#define SBX_MAXIMUM_ALLOWED 0x2000000U

#define SBX_GENERIC_ALL 0x10000000U
#define SBX_GENERIC_EXECUTE 0x20000000U
#define SBX_GENERIC_WRITE 0x40000000U
#define SBX_GENERIC_READ 0x80000000U

#define SBX_FILE_GENERIC_READ 0x120089U
#define SBX_FILE_GENERIC_WRITE 0x120116U
#define SBX_FILE_GENERIC_EXECUTE 0x1200A0U
#define SBX_FILE_READ_EXECUTE 0x1200A9U
#define SBX_FILE_MODIFY 0x1301BFU
#define SBX_FILE_ALL_ACCESS 0x1F01FFU

/* What the generic rights mean for one type of object. */
struct sbx_generic_mapping {
    uint32_t read;
    uint32_t write;
    uint32_t execute;
    uint32_t all;
};

extern const struct sbx_generic_mapping sbx_file_mapping;

/* Replaces the generic bits by what they stand for. */
uint32_t sbx_rights_map(uint32_t mask, const struct sbx_generic_mapping *mapping);
/* The rights that a write-restricted token must also get from its restricting SIDs. For files
 * that is 0xD0116, which leaves out FILE_DELETE_CHILD. */
uint32_t sbx_rights_write_restricted(const struct sbx_generic_mapping *mapping);

#endif
