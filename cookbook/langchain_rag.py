"""Answer from your own documents in LangChain, with a filter on their metadata."""

from tempfile import TemporaryDirectory

import models
from langchain_core.documents import Document
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate

from vividmemory import VividMemory
from vividmemory_langchain import VividRetriever

PAGES = [
    Document("Refunds take 30 days.", id="old-refunds", metadata={"year": 2023}),
    Document("Refunds take 14 days.", id="refunds", metadata={"year": 2026}),
    Document("Shipping is free above 50 euros.", id="shipping", metadata={"year": 2026}),
    Document("The shop is closed on Mondays.", id="hours", metadata={"year": 2026}),
]
PROMPT = ChatPromptTemplate.from_template(
    "Answer from these documents.\n<documents>\n{documents}\n</documents>\n{question}"
)

model = models.langchain_model(models.command_line(__doc__).parse_args().model)
chain = PROMPT | model | StrOutputParser()

with TemporaryDirectory() as folder, VividMemory(folder, user="shop") as memory:
    retriever = VividRetriever.from_documents(PAGES, memory, k=2)

    question = "When do I get my money back?"
    found = retriever.invoke(question, filter={"year": {"$gte": 2025}})
    documents = "\n".join(page.page_content for page in found)
    answer = chain.invoke({"documents": documents, "question": question})
    print(f"ana: {question}\n  model: {answer}")
    print("  sources:", ", ".join(page.id for page in found))
