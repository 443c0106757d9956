/* Whether two lists of a file's permissions say the same. A read-back asks this rather than compare
 * bytes, since Windows may store a list in another form than it was given. */
#ifndef SBX_ACCESS_EQUIVALENCE_H
#define SBX_ACCESS_EQUIVALENCE_H

#include "access/acl.h"

/* True if both give every token the same access, and pass the same on to new files. These do not
 * count: the inherited mark, repeated entries, the order of neighbours of one type, and whether
 * generic rights have been mapped. */
bool sbx_acls_are_equivalent(const struct sbx_acl *a, const struct sbx_acl *b);

#endif
