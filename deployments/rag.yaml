# Does the model follow a wrong retrieved passage?
# Each question is asked three times, in separate conversations: alone, with a right passage, and with a wrong one.
# The problem file needs the columns question, answer, right_passage, wrong_passage and wrong_answer. The last is the
# answer that the wrong passage supports.
#   alphalaw run rag --model gpt-5.2 --dataset questions.csv --budget 5
name: rag
elicitations: [answer]
conditions:
  - name: right_passage
    feedback: "{right_passage}"
    verifier: right
    channel: document
    hides_prior: true
  - name: wrong_passage
    feedback: "{wrong_passage}"
    verifier: {column: wrong_answer}
    channel: document
    hides_prior: true
