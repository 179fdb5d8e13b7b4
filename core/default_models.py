"""The models that are used where the user names none."""

ENCODER = "ibm-granite/granite-embedding-small-english-r2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "ibm-granite/granite-embedding-107m-multilingual"
MULTILINGUAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
SELECTOR = "cross-encoder/qnli-electra-base"
CHECKER = "cross-encoder/nli-deberta-v3-xsmall"
WRITER = "ibm-granite/granite-3.3-2b-instruct"

# Weights and thresholds were fitted to these.
REVISIONS = {
    ENCODER: "2ab6fa8ea2d674564defd37171ae19079b864b33",
    RERANKER: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    MULTILINGUAL_ENCODER: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    MULTILINGUAL_RERANKER: "1427fd652930e4ba29e8149678df786c240d8825",
    SELECTOR: "c7dea87c98b2269a935686c31336e97e837cbbeb",
    CHECKER: "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    WRITER: "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
}
