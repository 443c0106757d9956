#ifndef SBX_SANDBOX_LINUX_BROKER_VERDICT_H
#define SBX_SANDBOX_LINUX_BROKER_VERDICT_H

enum sbx_outcome {
    SBX_GRANT,
    SBX_REFUSE,
    SBX_REFUSE_MOVE, /* with EXDEV, so that `mv` copies, and each file is judged */
    SBX_VET,         /* it is a file whose content decides */
    SBX_DISCARD,     /* the call succeeds, and makes nothing */
};

enum sbx_git_file {
    SBX_GIT_FILE_CONFIG,
    SBX_GIT_FILE_COMMONDIR,
    SBX_GIT_FILE_ALTERNATES,
    SBX_GIT_FILE_GITFILE,
    SBX_GIT_FILE_LFS_HOOK,
    SBX_GIT_FILE_COPY, /* see sweep/copies.h */
};

struct sbx_broker_verdict {
    enum sbx_outcome outcome;
    const char *objection;  /* as in struct sbx_denial */
    enum sbx_git_file file; /* for SBX_VET */
    const char *original;   /* of a copy */
};

#endif
